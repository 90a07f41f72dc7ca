#pragma once

#include <set>

#include "pgconc/base/error.hpp"
#include "pgconc/history/event.hpp"

namespace pgconc::history {

/// "2025-03-01", with or without "14:00" or "14:00:05.250". Throws `UsageError`.
LogTime parse_time(const std::string& text);

/// Throws `UsageError` unless pgconc can read lines with this log_line_prefix.
void check_line_prefix(const std::string& prefix);

struct LogOptions {
  Strings paths;  ///< "-" is standard input
  std::optional<std::string> line_prefix;
  Filter filter;
  /// Of the application's transactions, by the server's log_transaction_sample_rate.
  std::optional<double> share;
  /// Told now and then how many bytes of log have been read.
  std::function<void(std::int64_t bytes)> progress = [](std::int64_t) {};
};

/// What the lines showed of the server's settings, for telling the user which to change. It covers
/// what the filter refused too.
struct LogSigns {
  std::int64_t bytes = 0;
  std::int64_t entries = 0;
  std::int64_t executions = 0;
  std::int64_t translated = 0;
  std::int64_t misplaced = 0;  ///< BEGIN and COMMIT that the server warned of, within the filter
  bool has_times = false;
  bool is_backwards = false;
  bool has_repeats = false;             ///< of a whole stretch
  bool has_long_statements = false;     ///< of several lines
  bool times_quick_statements = false;  ///< so a statement with a duration need not have been slow
  std::set<std::string> databases;      ///< the first few of each
  std::set<std::string> users;
  std::set<std::string> applications;
  std::string unknown_prefix;  ///< of the first statement that had one
  Strings truncated_files;     ///< whose compressed data stopped early
};

/// Reads the oldest first. It applies the filter's names but not its times, since a transaction may
/// begin outside those. Its memory does not grow with the logs. Throws `UsageError`.
LogSigns read_logs(const LogOptions& options, const EventSink& sink);

}  // namespace pgconc::history
