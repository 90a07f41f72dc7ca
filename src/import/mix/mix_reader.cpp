#include "mix_reader.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t most_session_bytes = std::size_t{48} << 20U;

void note_name(std::set<std::string>& names, const std::string& name) {
  constexpr std::size_t most_names = 8;
  if (!name.empty() && names.size() < most_names) names.insert(name);
}

bool is_chosen(const Strings& wanted, const std::string& name) {
  return wanted.empty() || contains(wanted, name);
}

Reason reason_for_cut(Completeness ending) {
  return ending == Completeness::last || ending == Completeness::unfinished ? Reason::at_edge
                                                                            : Reason::cut;
}

/// By log_statement = 'mod', and so by 'ddl'.
bool is_omitted_by_mod(const Form& form) {
  if (form.kind == Form::Kind::unsupported) return false;
  return form.kind != Form::Kind::work || form.parts.front().is("select");
}

}  // namespace

MixReader::MixReader(const LogOptions& options, Mix& mix)
    : options_(options),
      mix_(mix),
      parser_(options.line_prefix, [this](const Entry& entry) { add(entry); }) {}

void MixReader::add(const Entry& entry) {
  if (entry.is_late_rest) {
    if (const auto found = sessions_.find(entry.session); found != sessions_.end())
      found->second.session.note_cut(Reason::cut);
    return;
  }
  ++evidence_.entries;
  LoggedStatement message;
  if (entry.severity == Severity::log) message = read_message(entry.message);
  // What is left of a message may be too little to tell that it was a statement.
  constexpr std::size_t longest_opening = sizeof "duration: 1000.000 ms  execute <unnamed>:";
  if (entry.severity == Severity::log && message.kind != LoggedStatement::Kind::execution &&
      (entry.is_too_long || entry.ending == Completeness::cut) &&
      entry.message.size() < longest_opening &&
      (entry.message.empty() || contains(std::string_view("sed"), entry.message[0]))) {
    message = {LoggedStatement::Kind::execution};
  }
  if (message.duration == 0) mix_.times_quick_statements = true;
  if (message.kind == LoggedStatement::Kind::step) return;
  if (message.kind == LoggedStatement::Kind::execution) {
    note_execution(entry, message);
  } else if (entry.severity == Severity::translated ||
             (entry.severity == Severity::log && looks_translated(entry.message))) {
    ++evidence_.translated;
  }
  const bool connects = starts_with(entry.message, "connection authorized");
  if (connects || entry.severity == Severity::fatal || starts_with(entry.message, "disconnection"))
    close(entry.session);
  const bool matters = message.kind == LoggedStatement::Kind::execution || connects ||
                       entry.severity == Severity::error || entry.severity == Severity::warning;
  if (!matters || !passes_filter(entry)) return;
  auto found = sessions_.find(entry.session);
  if (found == sessions_.end())
    found = sessions_.emplace(entry.session, Followed{{mix_, options_.filter}}).first;
  Followed& followed = found->second;
  if (connects) followed.session.anchor();
  follow(entry, message, followed.session);
  followed.last_entry = evidence_.entries;
  session_bytes_ -= followed.bytes;
  session_bytes_ += followed.bytes = followed.session.bytes();
  while (session_bytes_ > most_session_bytes) close_idle(sessions_.size() / 2);
}

bool MixReader::passes_filter(const Entry& entry) const {
  const Filter& filter = options_.filter;
  return is_chosen(filter.databases, entry.database) && is_chosen(filter.users, entry.user) &&
         is_chosen(filter.applications, entry.application);
}

void MixReader::note_execution(const Entry& entry, const LoggedStatement& message) {
  ++evidence_.executions;
  evidence_.has_long_statements = evidence_.has_long_statements || contains(message.sql, '\n');
  evidence_.has_times = evidence_.has_times || entry.time;
  note_name(evidence_.databases, entry.database);
  note_name(evidence_.users, entry.user);
  note_name(evidence_.applications, entry.application);
}

void MixReader::follow(const Entry& entry, const LoggedStatement& message, LoggedSession& session) {
  if (message.kind == LoggedStatement::Kind::execution) return execute(entry, message, session);
  if (entry.severity == Severity::error) {
    const bool is_one = !statements_.open(entry.statement, parameters_) && statements_.count() == 1;
    session.fail(entry, is_one && statements_.read(0).form->kind == Form::Kind::commit);
  } else if (ends_with(entry.message, " transaction in progress")) {
    ++evidence_.misplaced;
  }
}

void MixReader::execute(const Entry& entry, const LoggedStatement& message,
                        LoggedSession& session) {
  parameters_.read(entry.detail);
  std::optional<Reason> obstacle = entry.is_too_long ? Reason::too_long
                                   : !is_utf8_text(entry.detail)
                                       ? Reason::not_utf8
                                       : statements_.open(message.sql, parameters_);
  const std::size_t count = obstacle ? 0 : statements_.count();
  const bool is_in_time = options_.filter.has_time(entry.time);
  session.begin_message(entry, message, count);
  const bool is_cut = entry.ending >= Completeness::unfinished && !entry.is_too_long;
  // With standard_conforming_strings off, a backslash hides a quote from the server alone.
  const bool has_open_quote = obstacle == Reason::unreadable && !contains(message.sql, '\\');
  if (has_open_quote || (is_cut && count == 0)) {
    session.add_unreadable(reason_for_cut(entry.ending));
    if (entry.ending == Completeness::whole) session.note_broken();
  } else if (obstacle) {
    session.add_unreadable(*obstacle);
  }
  bool does_work = false;
  bool is_beyond_mod = count > 0;
  for (std::size_t i = 0; i < count; ++i) {
    const StatementReader::Read statement = statements_.read(i);
    const Form& form = *statement.form;
    const bool delimits = form.kind == Form::Kind::begin || form.kind == Form::Kind::commit;
    evidence_.blocks += delimits ? 1 : 0;
    does_work = does_work || delimits || form.kind == Form::Kind::work;
    is_beyond_mod = is_beyond_mod && is_omitted_by_mod(form);
    mix_.damage.note_statement(entry.longest_line, form);
    session.add(statement);
    if (form.is_broken) {
      session.note_cut(reason_for_cut(entry.ending));
      if (entry.ending == Completeness::whole) session.note_broken();
    } else if (i + 1 == count) {
      judge_ending(entry, message.sql, statement, session);
    }
  }
  session.end_message();
  if (!is_in_time) return;
  if (!message.sql.empty()) ++(message.duration ? evidence_.timed : evidence_.untimed);
  if (is_beyond_mod && !message.duration) ++evidence_.beyond_mod;
  mix_.statements += std::max<std::int64_t>(static_cast<std::int64_t>(count), 1);
  if (count == 0 && !obstacle) ++mix_.chatter;
  if (!does_work) return;
  mix_.traffic.add(entry.session, entry.time);
  note_name(evidence_.chosen_databases, entry.database);
  for (std::size_t i = 0; i < parameters_.size(); ++i)
    mix_.parameters.add(parameters_[i].value_or(""));
}

void MixReader::judge_ending(const Entry& entry, std::string_view sql,
                             const StatementReader::Read& last, LoggedSession& session) {
  const Form& form = *last.form;
  if (entry.ending == Completeness::whole || form.delimits()) return;
  if (entry.ending >= Completeness::unfinished ||
      (entry.ending == Completeness::last && last.lacks_parameter))
    return session.note_cut(reason_for_cut(entry.ending));
  // Every log ends after some statement. It is in doubt where others go on in further lines, and
  // where a lost line would do the most harm.
  const bool may_go_on =
      !ends_with(trim(sql), ";") && (parser_.has_further_lines() || form.changes_every_row);
  if (entry.ending == Completeness::doubtful || may_go_on) session.note_doubt();
}

void MixReader::close(std::uint64_t session) {
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) return;
  found->second.session.close();
  session_bytes_ -= found->second.bytes;
  sessions_.erase(found);
}

void MixReader::close_idle(std::size_t kept) {
  std::vector<std::pair<std::int64_t, std::uint64_t>> by_age;
  for (const auto& [session, followed] : sessions_)
    by_age.emplace_back(followed.last_entry, session);
  std::sort(by_age.begin(), by_age.end());
  for (std::size_t i = 0; i + kept < by_age.size(); ++i) close(by_age[i].second);
}

void MixReader::finish() {
  parser_.flush();
  close_idle(0);
  evidence_.unknown_prefix = parser_.unknown_prefix();
  diagnose(evidence_, options_, mix_);
}

}  // namespace pgconc::import
