#pragma once

#include <functional>

#include "pgconc/import/import.hpp"

namespace pgconc::import {

/// No more of a message is kept, so that one statement cannot fill the memory.
inline constexpr std::size_t longest_message = std::size_t{1} << 20U;

enum class Severity : std::uint8_t { log, warning, error, fatal, other, translated };

/// Whether a message is all there, from the best case to the worst.
enum class Completeness : std::uint8_t {
  whole,
  last,        ///< its file ends after one of its lines, which may not be its last
  doubtful,    ///< the line after it is not the server's, or is a line of it that was altered
  unfinished,  ///< its file ends within one of its lines
  cut,
};

/// One message of the server with its details, in whichever format it was logged.
struct Entry {
  Severity severity = Severity::other;
  std::optional<LogTime> time;
  std::uint64_t session = 0;  ///< a hash of its id, or else of its PID
  std::string user;           ///< these four are empty where the log does not say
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

inline std::uint64_t hash_of(std::string_view text) {
  return std::hash<std::string_view>()(text);
}

/// Takes "2025-03-01 14:00:05", and any fraction, from the start of `text`.
std::optional<LogTime> take_time(std::string_view& text);

/// Takes a space and a time zone, as in " CET" or " +0530".
bool take_zone(std::string_view& text);

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
inline bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
inline bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

/// Removes `prefix` from `text`, if it is there.
inline bool take(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <typename Predicate>
std::string_view take_while(std::string_view& text, Predicate matches) {
  const std::string_view taken =
      text.substr(0, std::find_if_not(text.begin(), text.end(), matches) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace pgconc::import
