#pragma once

#include <functional>

#include "../process.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/base/stop.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::lab {

/// A file with no name, so that no other user can open it, and not even kill -9 leaves it behind.
/// Throws `RunError`.
Descriptor unnamed_file();
/// Throws a `RunError` that names the disk.
void append(const Descriptor& file, std::string_view content);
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
  /// An `unnamed_file`. Otherwise its standard output is thrown away.
  ClientProgram& write_to(const Descriptor& file);
  /// It and its children can then connect to Unix sockets only.
  ClientProgram& without_network();

  /// What it has done since the last call.
  struct News {
    Strings lines;                ///< of its standard error
    std::int64_t bytes_read = 0;  ///< from files, since its start
    Duration silence{};           ///< for how long it has only waited
  };
  /// Returns whether it succeeded. `watch` is called often, and may throw to end the program.
  /// Throws `Interrupted`, or `RunError` if the disk has no room for its output.
  bool run(const Stop& stop, const std::function<void(const News&)>& watch = {});

  /// The first lines of its standard error, as one.
  std::string first_errors() const;
  const std::string& last_line() const { return last_line_; }

 private:
  Process::Launch launch_;
  Descriptor input_;
  Descriptor service_file_;
  const Descriptor* output_ = nullptr;
  Strings first_lines_;
  std::string last_line_;
};

}  // namespace pgconc::lab
