#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgconc/base/text.hpp"

namespace pgconc::lab {

/// An error that psql or pg_restore printed.
struct LoadError {
  std::string where;  ///< "file:line"; empty for pg_restore
  std::string message;
  /// The first line of what failed, or all of a group of grants; empty if unknown. Never show it:
  /// it may hold a password.
  std::string statement;
  std::string context{};  ///< the row's line in its COPY, or the key's columns

  /// Whether the statement begins with one of these, or has this. They are in lower case.
  bool is(std::initializer_list<std::string_view> prefixes) const;
  bool has(std::string_view words) const;
  bool is_grant() const;
  /// Whether the message has this.
  bool says(std::string_view words) const { return has_text(message, words); }
  bool is_about_privilege() const;
  /// As one short line, without the values that it quotes from rows.
  std::string shown_message() const;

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

/// A dump's names come in its own encoding. Any byte that is not UTF-8 becomes U+FFFD.
std::string as_utf8(std::string_view text);

}  // namespace pgconc::lab
