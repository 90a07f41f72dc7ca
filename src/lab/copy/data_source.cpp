#include "data_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "../programs.hpp"
#include "server_watch.hpp"

namespace pgconc::lab {
namespace {

constexpr std::string_view standard_input = "stdin";

/// A pipe can be read only once, and a load may have to start again.
LoadFile spool(const std::string& name, const Stop& stop) {
  // Opening a named pipe would otherwise wait for its writer, and not hear a stop.
  const Descriptor input(name == standard_input
                             ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!input) throw_system_error("cannot read " + name);
  Descriptor file = unnamed_file();
  std::array<char, 65536> buffer{};
  for (pollfd waiting{input.get(), POLLIN, 0};;) {
    stop.throw_if_requested();
    if (poll(&waiting, 1, 20) <= 0) continue;
    const ssize_t size = read(input.get(), buffer.data(), buffer.size());
    if (size == 0) return written_file(std::move(file));
    if (size < 0) throw_system_error("cannot read " + name);
    append(file, {buffer.data(), static_cast<std::size_t>(size)});
  }
}

LoadFile unzip(const LoadFile& zipped, const std::string& name, const Stop& stop) {
  Descriptor file = unnamed_file();
  ClientProgram gzip({"/usr/bin/env", "gzip", "--decompress", "--stdout"});
  if (!gzip.read_from(zipped.path).write_to(file).run(stop))
    throw RunError(fmt::format("cannot unpack {}: {}", name, gzip.first_errors()));
  return written_file(std::move(file));
}

/// "$user" would mean another role in the copy, so the schemas are named.
std::string search_path_setting(db::Session& source) {
  const std::string schemas =
      source
          .query(
              "SELECT pg_catalog.string_agg(pg_catalog.quote_ident(s), ', ') "
              "FROM pg_catalog.unnest(pg_catalog.current_schemas(false)) AS s")
          .text();
  return "search_path TO " + (schemas.empty() ? "''" : schemas);
}

}  // namespace

LoadFile written_file(Descriptor file) {
  LoadFile written;
  written.path = path_of(file);
  written.size = size_of(file);
  written.unnamed = std::move(file);
  return written;
}

void Loading::report(double done) const {
  // The ends are for the start and the end of the whole load.
  options.progress(options.source->name(), std::clamp(at(done), 0.001, 0.99));
}

std::shared_ptr<DataSource> data_from_file(const std::string& path,
                                           const ScriptVariables& variables) {
  if (path == "-") return std::make_shared<DataSource>(std::string(standard_input), variables);
  if (access(path.c_str(), R_OK) != 0)
    throw UsageError(fmt::format("cannot read {}: {}", path, system_message(errno)));
  if (std::filesystem::is_directory(path) && !std::filesystem::exists(path + "/toc.dat"))
    throw UsageError(path + " is a folder, but not one that pg_dump wrote: it has no toc.dat");
  return std::make_shared<DataSource>(path == standard_input ? "./" + path : path, variables);
}

std::shared_ptr<DataSource> data_from_database(const db::Target& database) {
  return std::make_shared<DataSource>(database);
}

std::shared_ptr<DataSource> no_data() {
  return std::make_shared<DataSource>();
}

DataSource::DataSource(std::string path, ScriptVariables variables)
    : name_(std::move(path)), variables_(std::move(variables)) {}

DataSource::DataSource(const db::Target& database) : name_(database.name()), database_(database) {}

std::string DataSource::title() const {
  if (database_) return name_;
  return std::filesystem::path(name_.substr(0, name_.find_last_not_of('/') + 1)).filename();
}

const LoadFile& DataSource::file(const Loading& loading) {
  if (!file_) file_ = database_ ? dump_database(*database_, loading) : open_file(loading.stop);
  return *file_;
}

LoadFile DataSource::open_file(const Stop& stop) const {
  namespace fs = std::filesystem;
  LoadFile file;
  file.path = name_;
  const bool is_own = name_ == standard_input || starts_with(name_, "/dev/");
  if (!is_own && fs::is_directory(name_)) {
    file.is_archive = true;
    for (const fs::directory_entry& entry : fs::directory_iterator(name_))
      file.size += entry.is_regular_file() ? static_cast<std::int64_t>(entry.file_size()) : 0;
    return file;
  }
  // A child has other descriptors, so /dev/stdin and /dev/fd/63 would mean nothing to it.
  if (is_own || !fs::is_regular_file(name_)) {
    file = spool(name_, stop);
  } else {
    file.size = static_cast<std::int64_t>(fs::file_size(name_));
  }
  if (starts_with(first_bytes(file.path), "\x1f\x8b")) file = unzip(file, name_, stop);
  const std::string head = first_bytes(file.path);
  file.is_archive = starts_with(head, "PGDMP") || starts_with(head, {"toc.dat\0", 8});
  if (head.empty()) throw UsageError(name_ + " is empty");
  if (!file.is_archive && contains(head, '\0')) {
    throw UsageError(
        name_ +
        " is neither a psql script nor a pg_dump archive. If it is UTF-16, convert it to UTF-8. If "
        "it is compressed, and not by gzip, unpack it into a pipe and use --load -");
  }
  return file;
}

LoadFile dump_database(const db::Target& database, const Loading& loading) {
  db::Session source(database, &loading.stop);
  if (source.pooling() == pq::Pooling::transaction) {
    throw RunError(
        fmt::format("{} is a pooler in transaction mode, so pg_dump's settings would leak to its "
                    "other clients. Give --copy-from a direct connection to the server",
                    source.name()));
  }
  const int major = source.server_version() / 10000;
  const std::vector<InstalledProgram> programs =
      find_client_programs("pg_dump", major, loading.programs);
  if (programs.front().major < major) {
    throw RunError(fmt::format(
        "{0} is PostgreSQL {1}, and the newest pg_dump here is {2}. Install pg_dump {1} or later "
        "(on Debian and Ubuntu: apt install postgresql-client-{1}), or put its folder on PATH",
        source.name(), major, programs.front().major));
  }
  LoadFile file;
  std::int64_t expected = 0;
  try {
    // As pg_dump will.
    use_encoding(source);
    file.more_settings = {search_path_setting(source)};
    file.roles = roles_of(source);
    // pg_table_size would wait for locks. This is near enough for showing progress.
    expected = source
                   .query(
                       "SELECT pg_catalog.sum(relpages::int8) * 8192 FROM pg_catalog.pg_class "
                       "WHERE relkind IN ('r', 't') AND oid >= 16384")
                   .integer();
  } catch (const RunError& error) {
    throw RunError(fmt::format("cannot copy {}: {}", database.name(), error.what()));
  }
  file.unnamed = unnamed_file();
  ServerWatch watch(source.target(), true, loading.stop);
  ClientProgram dump({programs.front().path, "--format=custom", "--compress=0",
                      "--no-subscriptions", "--no-publications"});
  dump.connect_to(watch.target()).write_to(file.unnamed);
  const bool dumped = dump.run(loading.stop, [&](const ClientProgram::News& news) {
    watch.check(news.silence);
    loading.report(size_of(file.unnamed), expected);
  });
  if (!dumped) {
    const std::string errors = dump.first_errors();
    const bool hides_rows = has_text(errors, "row-level security");
    throw RunError(fmt::format("cannot copy {}: {}{}", source.name(), errors,
                               hides_rows ? "\nGive --copy-from a role that has BYPASSRLS" : ""));
  }
  file.path = path_of(file.unnamed);
  file.size = size_of(file.unnamed);
  file.is_archive = true;
  return file;
}

}  // namespace pgconc::lab
