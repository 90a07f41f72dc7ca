#pragma once

#include <functional>

#include "../process.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/base/stop.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::lab {

/// A file with no name, so that not even kill -9 leaves it behind. Throws `RunError`.
Descriptor unnamed_file();
/// A path by which this process and its children can open `file` again, from its start.
std::string path_of(const Descriptor& file);
std::int64_t size_of(const Descriptor& file);
std::string content_of(const Descriptor& file);

/// One run of psql, pg_dump, pg_restore or gzip, as the user and in the current folder.
class ClientProgram {
 public:
  /// `arguments` begin with the program's path.
  explicit ClientProgram(Strings arguments);

  /// `target` must be explicit. Its secrets stay off the command line, which any user can read.
  ClientProgram& connect_to(const db::Target& target);
  ClientProgram& set_variable(const std::string& name, const std::string& value);
  ClientProgram& read_from(const std::string& path);
  /// Otherwise its standard output is thrown away.
  ClientProgram& write_to(const Descriptor& file);

  /// What it has done since the last call.
  struct News {
    Strings lines;                ///< of its standard error
    std::int64_t bytes_read = 0;  ///< from files, since its start
  };
  /// Returns whether it succeeded. `watch` is called often, and may throw to end the program.
  /// Throws `Interrupted`.
  bool run(const Stop& stop, const std::function<void(const News&)>& watch = {});

  /// The last lines of its standard error, as one.
  std::string last_errors() const { return one_line(join(last_lines_, " "), 600); }
  std::string last_line() const { return last_lines_.empty() ? "" : last_lines_.back(); }

 private:
  Process::Launch launch_;
  Descriptor input_;
  Descriptor service_file_;
  Strings last_lines_;
};

}  // namespace pgconc::lab
