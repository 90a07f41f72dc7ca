#pragma once

#include <functional>

#include "pgconc/base/scan.hpp"
#include "pgconc/history/logs.hpp"

namespace pgconc::history {

enum class Severity : std::uint8_t { log, warning, error, fatal, other, translated };

/// One message of the server with its details, in whichever format it was logged.
struct Entry {
  Severity severity = Severity::other;
  std::optional<LogTime> time;
  std::uint64_t session = 0;  ///< a hash of its id, or else of its PID
  TransactionId transaction;
  std::string user;  ///< these four are empty where the log does not say
  std::string database;
  std::string application;
  std::string sqlstate;
  std::string message;
  std::string detail;
  std::string statement;  ///< that failed
  bool is_too_long = false;
  Completeness ending = Completeness::whole;
  std::size_t longest_line = 0;  ///< of the message; 0 in a format that shows where a line was cut
  /// This is no message: a line of the session's last one came after that had been sent on.
  bool is_late_rest = false;

  /// Keeps the strings' memory, unless it is large.
  void clear();
  /// Adds to `field`, which is one of this entry's.
  void append(std::string& field, std::string_view text);
};

using EntrySink = std::function<void(const Entry&)>;

Severity severity_named(std::string_view name);

/// Takes "2025-03-01 14:00:05", and any fraction, from the start of `text`. `or_between` may stand
/// for the space.
std::optional<LogTime> take_time(std::string_view& text, char or_between = ' ');

/// From what %v and %x gave. Either may be empty.
TransactionId transaction_id(std::string_view virtual_id, std::string_view assigned_id);

/// Takes a space and a time zone, as in " CET" or " +0530".
bool take_zone(std::string_view& text);

}  // namespace pgconc::history
