#pragma once

#include "entry.hpp"

namespace pgconc::history {

/// A line without what Docker, Kubernetes, journald, syslog or a log service put before it. The
/// views point into the line.
struct Unwrapped {
  /// The server's own "[12-3]" before each piece of a message that it sends to syslog. It may omit
  /// either number, so one alone counts as `piece`.
  struct Number {
    std::optional<std::int64_t> message;
    std::int64_t piece = 0;
  };

  bool was_wrapped = false;
  bool is_syslog = false;    ///< or journald, which looks the same
  bool is_partial = false;   ///< a container's runtime split the line, and the next has the rest
  std::string_view origin;   ///< a container or a host
  std::string_view writer;   ///< the origin, and any program and process
  std::string_view process;  ///< the session's, if the wrapper is sure to have that one
  std::optional<LogTime> time;
  std::optional<Number> number;
  std::string_view numbered_text;  ///< with the number, which may be part of a log_line_prefix
  std::string_view text;
};

Unwrapped unwrap(std::string_view line);

/// For a line whose wrapper was a record's other fields.
Unwrapped in_record(std::string_view text);
Unwrapped in_journal(std::string_view text, std::string_view process);

/// Undoes the escapes that rsyslog writes for a tab and for line endings.
std::string without_syslog_escapes(std::string_view line);

}  // namespace pgconc::history
