#include "archive.hpp"

#include <fmt/core.h>

#include "../programs.hpp"
#include "creation.hpp"
#include "error_policy.hpp"
#include "isolation.hpp"
#include "server_watch.hpp"

namespace pgconc::lab {
namespace {

/// Of an entry such as "215; 1259 16386 TABLE public orders alice", all from the kind on.
Strings words_of_entry(const std::string& entry) {
  const Strings words = split(entry, ' ');
  if (words.size() < 6 || starts_with(entry, ";")) return {"", "", ""};
  return {words.begin() + 3, words.end()};
}

}  // namespace

Archive::Archive(const LoadFile& file, int server_major, bool is_throwaway, const Loading& loading)
    : file_(file),
      name_(loading.options.source->name()),
      server_major_(server_major),
      is_throwaway_(is_throwaway),
      loading_(loading),
      wanted_(unnamed_file()) {
  // An archive needs a pg_restore about as new as the pg_dump that wrote it.
  const std::vector<InstalledProgram> programs =
      find_client_programs("pg_restore", server_major, loading.programs);
  Descriptor list;
  for (const InstalledProgram& candidate : programs) {
    pg_restore_ = candidate.path;
    try {
      list = output_of({"--list"});
      break;
    } catch (const RunError& error) {
      if (&candidate != &programs.back()) continue;
      if (!has_text(error.what(), "unsupported version")) throw;
      throw RunError(fmt::format(
          "{}. A newer pg_dump wrote it: install PostgreSQL of that version, or put the folder of "
          "its pg_restore on PATH",
          error.what()));
    }
  }
  for (const std::string& entry : split(content_of(list), '\n')) {
    const Strings words = words_of_entry(entry);
    // It holds the password for the live data behind a foreign table.
    if (words[0] == "USER" && words[1] == "MAPPING") continue;
    if (!is_throwaway && words[0] == "EXTENSION" && reaches_outside(words[2])) {
      left_out_.push_back(words[2]);
    } else {
      append(wanted_, entry + "\n");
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
    throw RunError(fmt::format("{}: {}", name_, reader.first_errors()));
  return output;
}

DatabaseProperties Archive::properties() const {
  // With --create the database's own entries are written even if the list is empty.
  DatabaseProperties properties =
      sql::read_properties(content_of(output_of({"--create", "--use-list=/dev/null", "--file=-"})));
  properties.options = file_.database_options.value_or(properties.options);
  properties.settings.insert(properties.settings.end(), file_.more_settings.begin(),
                             file_.more_settings.end());
  return properties;
}

bool Archive::prepare(db::Session& session) const {
  use_encoding(session, summary_.encoding);
  provide_schemas(session, summary_.schemas);
  if (!is_throwaway_) {
    isolate_database(session);
    return file_.roles && session.query("SHOW is_superuser").text() == "on" &&
           *file_.roles == roles_of(session);
  }
  if (file_.roles) copy_roles(session, *file_.roles);
  provide_roles(session, summary_.roles);
  return true;
}

void Archive::restore(db::Session& session) const {
  Strings options = {"--use-list=" + path_of(wanted_), "--no-subscriptions", "--no-publications",
                     "--no-tablespaces", "--no-security-labels"};
  if (!prepare(session)) options.insert(options.end(), {"--no-owner", "--no-privileges"});
  ClientProgram restore = program(std::move(options));
  ErrorReader reader;
  ErrorPolicy policy(name_, summary_, server_major_, is_throwaway_);
  for (const std::string& extension : left_out_) policy.leave_out(extension);
  ServerWatch watch(session.target(), false, loading_.stop);
  const auto judge = [&](const std::vector<LoadError>& errors) {
    for (const LoadError& error : errors) {
      if (!policy.forgives(error)) policy.fail(error);
    }
  };
  const bool flawless =
      restore.connect_to(watch.target()).run(loading_.stop, [&](const auto& news) {
        judge(reader.read(news.lines));
        watch.check(news.silence);
        loading_.report(news.bytes_read, file_.size);
      });
  judge(reader.finish());
  // It says this last, so it has gone through the whole archive.
  if (!flawless && !has_text(restore.last_line(), "errors ignored on restore"))
    throw RunError(fmt::format("{}: pg_restore ended before the load was complete", name_));
  session.recover();
  use_encoding(session, summary_.encoding);
  grant_again(session, policy.failed_grants());
  for (const std::string& warning : policy.warnings()) loading_.options.warn(warning);
}

}  // namespace pgconc::lab
