#include "archive.hpp"

#include <fmt/core.h>

#include "../programs.hpp"
#include "load_errors.hpp"

namespace pgconc::lab {
namespace {

/// An entry reads "215; 1259 16386 TABLE public orders alice".
bool is_user_mapping(const std::string& entry) {
  const Strings words = split(entry, ' ');
  return words.size() > 4 && words[3] == "USER" && words[4] == "MAPPING";
}

}  // namespace

Archive::Archive(const LoadFile& file, int server_major, const Loading& loading)
    : file_(file),
      name_(loading.options.source->name()),
      server_major_(server_major),
      loading_(loading),
      wanted_(unnamed_file()) {
  // An archive needs a pg_restore about as new as the pg_dump that wrote it.
  const std::vector<Program> programs =
      find_client_programs("pg_restore", server_major, loading.programs);
  Descriptor list;
  for (const Program& candidate : programs) {
    pg_restore_ = candidate.path;
    try {
      list = output_of({"--list"});
      break;
    } catch (const RunError& error) {
      if (&candidate != &programs.back()) continue;
      if (std::string_view(error.what()).find("unsupported version") == std::string::npos) throw;
      throw RunError(fmt::format(
          "{}. A newer pg_dump wrote it: install PostgreSQL of that version, or put the folder of "
          "its pg_restore on PATH",
          error.what()));
    }
  }
  // Without its user mapping a foreign table cannot reach the live data behind it.
  for (const std::string& entry : split(content_of(list), '\n')) {
    if (is_user_mapping(entry)) {
      has_user_mappings_ = true;
    } else if (!write_all(wanted_.get(), entry + "\n")) {
      throw_system_error("cannot write a temporary file");
    }
  }
  summary_ = summarize_dump(path_of(output_of({"--schema-only", "--file=-"})), loading.stop);
}

ClientProgram Archive::program(Strings options) const {
  options.insert(options.begin(), pg_restore_);
  options.insert(options.end(), {"--", file_.path});
  return ClientProgram(std::move(options));
}

Descriptor Archive::output_of(Strings options) const {
  Descriptor output = unnamed_file();
  ClientProgram reader = program(std::move(options));
  if (!reader.write_to(output).run(loading_.stop))
    throw RunError(fmt::format("{}: {}", name_, reader.last_errors()));
  return output;
}

DatabaseProperties Archive::properties() const {
  // With --create the database's own entries are written even if the list is empty.
  DatabaseProperties properties =
      read_properties(content_of(output_of({"--create", "--use-list=/dev/null", "--file=-"})));
  properties.options = file_.database_options.value_or(properties.options);
  properties.settings.insert(properties.settings.end(), file_.more_settings.begin(),
                             file_.more_settings.end());
  return properties;
}

void Archive::restore(const db::Target& database, bool roles) const {
  Strings options = {"--use-list=" + path_of(wanted_), "--no-subscriptions", "--no-publications",
                     "--no-tablespaces", "--no-security-labels"};
  if (!roles) options.insert(options.end(), {"--no-owner", "--no-privileges"});
  ClientProgram restore = program(std::move(options));
  ErrorReader reader;
  ErrorPolicy policy(name_, summary_, server_major_);
  const auto judge = [&](const std::vector<LoadError>& errors) {
    for (const LoadError& error : errors) {
      if (!policy.forgives(error)) policy.fail(error);
    }
  };
  const bool flawless = restore.connect_to(database).run(loading_.stop, [&](const auto& news) {
    judge(reader.read(news.lines));
    loading_.report(news.bytes_read, file_.size);
  });
  judge(reader.finish());
  // It says this last, so it has gone through the whole archive.
  if (!flawless && restore.last_line().find("errors ignored on restore") == std::string::npos)
    throw RunError(fmt::format("{}: pg_restore ended before the load was complete", name_));
  for (const std::string& warning : policy.warnings()) loading_.options.warn(warning);
  if (has_user_mappings_) {
    loading_.options.warn(
        "The copy has no user mappings, so that its foreign tables cannot reach live data.");
  }
}

}  // namespace pgconc::lab
