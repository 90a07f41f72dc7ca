#include "log_reader.hpp"

#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::history {
namespace {

using Kind = SessionEvent::Kind;

void note_name(std::set<std::string>& names, const std::string& name) {
  constexpr std::size_t most_names = 8;
  if (name.empty() || names.size() == most_names || contains(names, name)) return;
  names.insert(name);
}

bool is_chosen(const Strings& wanted, const std::string& name) {
  return wanted.empty() || contains(wanted, name);
}

bool passes(const Entry& entry, const Filter& filter) {
  return is_chosen(filter.databases, entry.database) && is_chosen(filter.users, entry.user) &&
         is_chosen(filter.applications, entry.application);
}

bool is_conflict(const Entry& error) {
  return sqlstate::is_conflict(error.sqlstate) ||
         starts_with(error.message, "could not serialize access") ||
         starts_with(error.message, "deadlock detected");
}

LoggedStatement statement_in(const Entry& entry) {
  if (entry.severity != Severity::log) return {};
  const LoggedStatement message = read_message(entry.message);
  // What is left of a message may be too little to tell that it was a statement.
  constexpr std::size_t longest_opening = sizeof "duration: 1000.000 ms  execute <unnamed>:";
  const bool may_be_remnant =
      message.kind != Kind::sent && (entry.is_too_long || entry.ending == Completeness::cut) &&
      entry.message.size() < longest_opening &&
      (entry.message.empty() || contains(std::string_view("sed"), entry.message[0]));
  return may_be_remnant ? LoggedStatement{Kind::sent} : message;
}

}  // namespace

void LogReader::add(const Entry& entry) {
  if (entry.is_late_rest) return send(Kind::lost_text, entry);
  ++signs_.entries;
  const LoggedStatement message = statement_in(entry);
  if (message.duration.value_or(1000) < 1000 && !message.is_duration_alone)
    signs_.times_quick_statements = true;
  const bool is_wanted = passes(entry, filter_);
  if (message.kind == Kind::sent) note_execution(entry, message);
  if (message.kind) {
    if (is_wanted) send(*message.kind, entry, message);
    return;
  }
  if (entry.severity == Severity::translated ||
      (entry.severity == Severity::log && looks_translated(entry.message))) {
    ++signs_.translated;
  }
  // A session that is not wanted may have the PID of one that was.
  if (starts_with(entry.message, "connection authorized")) {
    send(is_wanted ? Kind::connected : Kind::disconnected, entry);
  } else if (entry.severity == Severity::fatal || starts_with(entry.message, "disconnection")) {
    send(Kind::disconnected, entry);
  } else if (is_wanted && entry.severity == Severity::error) {
    send(Kind::failed, entry, {Kind::failed, entry.statement});
  } else if (is_wanted && entry.severity == Severity::warning &&
             ends_with(entry.message, " transaction in progress")) {
    ++signs_.misplaced;
  }
}

void LogReader::note_execution(const Entry& entry, const LoggedStatement& message) {
  ++signs_.executions;
  chronology_.add(entry);
  signs_.has_long_statements = signs_.has_long_statements || contains(message.sql, '\n');
  signs_.has_times = signs_.has_times || entry.time;
  note_name(signs_.databases, entry.database);
  note_name(signs_.users, entry.user);
  note_name(signs_.applications, entry.application);
}

void LogReader::send(Kind kind, const Entry& entry, const LoggedStatement& message) {
  event_.kind = kind;
  event_.session = entry.session;
  event_.time = entry.time;
  event_.database = entry.database;
  event_.sql = message.sql;
  read_parameters(kind == Kind::worked ? std::string_view() : entry.detail, parameters_,
                  event_.parameters);
  event_.is_conflict = kind == Kind::failed && is_conflict(entry);
  event_.took = message.duration.value_or(0);
  event_.is_extended = message.is_extended;
  event_.transaction = entry.transaction;
  event_.is_timed = message.duration.has_value();
  event_.is_too_long = entry.is_too_long;
  event_.ending = entry.ending;
  event_.longest_line = entry.longest_line;
  event_.may_span_lines = parser_.has_further_lines();
  sink_(event_);
}

LogSigns LogReader::finish() {
  parser_.flush();
  signs_.is_backwards = chronology_.is_backwards();
  signs_.has_repeats = chronology_.has_repeats();
  signs_.unknown_prefix = parser_.unknown_prefix();
  return signs_;
}

}  // namespace pgconc::history
