#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "dump_text.hpp"

namespace pgconc::lab {

/// An error that psql or pg_restore printed.
struct LoadError {
  std::string where;  ///< "file:line"; empty for pg_restore
  std::string message;
  /// The first line of what failed; empty if unknown. Never show it: it may hold a password.
  std::string statement;

  /// The name in the message's `kind "name" does not exist`.
  std::optional<std::string> missing(std::string_view kind) const;
};

/// Finds the errors in the standard error of psql, with ECHO=errors, or of pg_restore.
class ErrorReader {
 public:
  /// Returns those that are now whole.
  std::vector<LoadError> read(const Strings& lines);
  /// Returns one that was still waiting for its statement.
  std::vector<LoadError> finish();

 private:
  std::optional<LoadError> open_;
};

/// Decides which errors a load may go on after: those of statements that the copy can do without.
class ErrorPolicy {
 public:
  /// `file` is the source's name.
  ErrorPolicy(std::string file, DumpSummary summary, int server_major)
      : file_(std::move(file)), summary_(std::move(summary)), server_major_(server_major) {}

  /// Whether the load may go on. If the user should know of the error, it joins `warnings`.
  bool forgives(const LoadError& error);
  Strings warnings() const;

  /// Throws a `RunError` with the place, the cause and any remedy.
  [[noreturn]] void fail(const LoadError& error) const;

 private:
  std::string located(const LoadError& error) const;

  std::string file_;
  DumpSummary summary_;
  int server_major_;
  Strings skipped_;
};

}  // namespace pgconc::lab
