#pragma once

#include "catalog.hpp"
#include "client_program.hpp"
#include "pgconc/lab/private_copy.hpp"

namespace pgconc::lab {

/// One stage of a load.
struct Loading {
  const CopyOptions& options;
  const Stop& stop;
  std::string programs;  ///< the folder of the throwaway cluster's programs, if there is one
  double from = 0;       ///< its part of the whole
  double to = 1;

  Loading part(double first, double last) const {
    return {options, stop, programs, at(first), at(last)};
  }
  void report(double done) const;
  void report(std::int64_t done, std::int64_t all) const {
    if (done > 0 && all > 0) report(static_cast<double>(done) / static_cast<double>(all));
  }

 private:
  double at(double done) const { return from + (to - from) * std::min(done, 1.0); }
};

/// A file or folder that psql or pg_restore reads.
struct LoadFile {
  std::string path;
  bool is_archive = false;
  std::int64_t size = 0;
  Descriptor unnamed;  ///< that `path` leads to, if pgconc wrote the file
  /// These replace the archive's own.
  std::optional<std::string> database_options;
  Strings more_settings;
  std::optional<Roles> roles;  ///< of the server, if pgconc dumped it
};

/// Takes over an `unnamed_file`.
LoadFile written_file(Descriptor file);

class DataSource {
 public:
  DataSource() = default;
  DataSource(std::string path, ScriptVariables variables);
  explicit DataSource(const db::Target& database);

  /// Whether it is `no_data`, which has no name and no file.
  bool is_empty() const { return name_.empty(); }
  /// For messages.
  const std::string& name() const { return name_; }
  /// For results, where it must not depend on the current folder.
  std::string title() const;
  const ScriptVariables& variables() const { return variables_; }

  /// The first call dumps the database, or unpacks the file. Throws `RunError`, `UsageError` or
  /// `Interrupted`.
  const LoadFile& file(const Loading& loading);

  /// A script's result, as an archive, once a copy on a user's server has needed it.
  std::optional<LoadFile> staged;

 private:
  LoadFile open_file(const Stop& stop) const;

  std::string name_;
  ScriptVariables variables_;
  std::optional<db::Target> database_;
  std::optional<LoadFile> file_;
};

/// Runs pg_dump, which reads in one read-only transaction. Throws `RunError` or `Interrupted`.
LoadFile dump_database(const db::Target& database, const Loading& loading);

}  // namespace pgconc::lab
