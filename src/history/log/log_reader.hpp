#pragma once

#include "chronology.hpp"
#include "log_parser.hpp"
#include "message.hpp"

namespace pgconc::history {

/// Turns the lines of logs into events.
class LogReader {
 public:
  /// Both must outlive it.
  LogReader(const LogOptions& options, const EventSink& sink)
      : filter_(options.filter),
        sink_(sink),
        parser_(options.line_prefix, [this](const Entry& entry) { add(entry); }) {}

  void read(std::string_view line) { parser_.read(line); }
  /// With its last line, if that has no line ending.
  void end_file(std::string_view unfinished_line = {}) { parser_.end_file(unfinished_line); }
  LogSigns finish();

 private:
  void add(const Entry& entry);
  void note_execution(const Entry& entry, const LoggedStatement& message);
  void send(SessionEvent::Kind kind, const Entry& entry, const LoggedStatement& message = {});

  const Filter& filter_;
  const EventSink& sink_;
  LogParser parser_;
  Chronology chronology_;
  LogSigns signs_;
  SessionEvent event_;  ///< these two keep their memory
  std::string parameters_;
};

}  // namespace pgconc::history
