#pragma once

#include "../log/log_parser.hpp"
#include "session.hpp"

namespace pgconc::import {

/// What the lines showed of the server's settings, for telling the user which to change.
struct SettingSigns {
  std::int64_t entries = 0;
  std::int64_t executions = 0;  ///< before the filter
  std::int64_t translated = 0;
  std::int64_t untimed = 0;  ///< executions with no duration; these three pass the filter
  std::int64_t timed = 0;
  std::int64_t beyond_mod = 0;  ///< untimed ones that only log_statement = 'all' logs
  std::int64_t blocks = 0;      ///< BEGIN and COMMIT statements
  std::int64_t misplaced = 0;   ///< BEGIN and COMMIT that the server itself warned of
  bool has_times = false;
  bool has_long_statements = false;  ///< of several lines
  std::set<std::string> databases;   ///< the first few of each, before the filter
  std::set<std::string> users;
  std::set<std::string> applications;
  std::set<std::string> chosen_databases;
  std::string unknown_prefix;
};

/// Turns the lines of logs into a mix.
class MixReader {
 public:
  /// `options` must outlive it.
  MixReader(const LogOptions& options, Mix& mix);

  void read(std::string_view line) { parser_.read(line); }
  /// With its last line, if that has no line ending.
  void end_file(std::string_view unfinished_line = {}) { parser_.end_file(unfinished_line); }
  /// Throws `UsageError` if the mix is of no use.
  void finish();

 private:
  struct Followed {
    LoggedSession session;
    std::int64_t last_entry = 0;
    std::size_t bytes = 0;
  };

  void add(const Entry& entry);
  bool passes_filter(const Entry& entry) const;
  void note_execution(const Entry& entry, const LoggedStatement& message);
  void follow(const Entry& entry, const LoggedStatement& message, LoggedSession& session);
  void execute(const Entry& entry, const LoggedStatement& message, LoggedSession& session);
  /// Tells the session if the message's last statement, of this form, may not be whole.
  void judge_ending(const Entry& entry, std::string_view sql, const StatementReader::Read& last,
                    LoggedSession& session);
  void close(std::uint64_t session);
  /// Closes all but that many of the sessions that logged last.
  void close_idle(std::size_t kept);

  const LogOptions& options_;
  Mix& mix_;
  LogParser parser_;
  SettingSigns evidence_;
  StatementReader statements_;
  Parameters parameters_;
  std::unordered_map<std::uint64_t, Followed> sessions_;
  std::size_t session_bytes_ = 0;
};

/// Adds warnings to the mix. Throws `UsageError` if it is of no use.
void diagnose(const SettingSigns& evidence, const LogOptions& options, Mix& mix);

}  // namespace pgconc::import
