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

}  // namespace

MixReader::MixReader(const LogOptions& options, Mix& mix)
    : options_(options),
      mix_(mix),
      parser_(options.line_prefix, [this](const Entry& entry) { add(entry); }) {}

void MixReader::read_unfinished(std::string_view line) {
  parser_.read(line);
  parser_.flush(1);
  in_unfinished_line_ = true;
  parser_.flush();
  in_unfinished_line_ = false;
}

void MixReader::add(const Entry& entry) {
  ++evidence_.entries;
  Message message;
  if (entry.severity == Severity::log) message = read_message(entry.message);
  // Of a line of jsonlog that is too long, the message may be missing.
  if (entry.is_too_long && entry.message.empty()) message.kind = Message::Kind::execution;
  if (message.duration == 0) ++evidence_.quick;
  if (message.kind == Message::Kind::step) return;
  if (message.kind == Message::Kind::execution) {
    note_execution(entry, message);
  } else if (entry.severity == Severity::translated ||
             (entry.severity == Severity::log && looks_translated(entry.message))) {
    ++evidence_.translated;
  }
  const bool connects = starts_with(entry.message, "connection authorized");
  if (connects || entry.severity == Severity::fatal || starts_with(entry.message, "disconnection"))
    close(entry.session);
  const bool matters = message.kind == Message::Kind::execution || connects ||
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

void MixReader::note_execution(const Entry& entry, const Message& message) {
  ++evidence_.executions;
  if (!message.duration) ++evidence_.untimed;
  evidence_.has_times = evidence_.has_times || entry.time;
  note_name(evidence_.databases, entry.database);
  note_name(evidence_.users, entry.user);
  note_name(evidence_.applications, entry.application);
}

void MixReader::follow(const Entry& entry, const Message& message, Session& session) {
  if (message.kind == Message::Kind::execution) return execute(entry, message, session);
  if (entry.severity == Severity::error) {
    const bool is_one = !statements_.open(entry.statement, parameters_) && statements_.count() == 1;
    session.fail(entry, is_one && statements_.read(0).form->kind == Form::Kind::commit);
  } else if (ends_with(entry.message, " transaction in progress")) {
    ++evidence_.misplaced;
  }
}

void MixReader::execute(const Entry& entry, const Message& message, Session& session) {
  parameters_.read(entry.detail);
  std::optional<Reason> obstacle = entry.is_too_long ? Reason::too_long
                                   : !is_utf8_text(entry.detail)
                                       ? Reason::not_utf8
                                       : statements_.open(message.sql, parameters_);
  const std::size_t count = obstacle ? 0 : statements_.count();
  const bool is_in_time = options_.filter.has_time(entry.time);
  session.begin_message(entry, message, count);
  if (obstacle) session.add_unreadable(*obstacle);
  bool does_work = false;
  for (std::size_t i = 0; i < count; ++i) {
    const StatementReader::Read statement = statements_.read(i);
    const Form& form = *statement.form;
    const bool delimits = form.kind == Form::Kind::begin || form.kind == Form::Kind::commit;
    // Half a statement is most likely unlike any that came before.
    if (in_unfinished_line_ && !delimits && (statement.is_new || statement.lacks_parameter)) {
      session.add_unreadable(Reason::at_edge);
      continue;
    }
    evidence_.blocks += delimits ? 1 : 0;
    evidence_.reads += form.parts.front().is("select") ? 1 : 0;
    does_work = does_work || delimits || form.kind == Form::Kind::work;
    session.add(statement);
  }
  session.end_message();
  if (!is_in_time) return;
  mix_.statements += std::max<std::int64_t>(static_cast<std::int64_t>(count), 1);
  if (count == 0 && !obstacle) ++mix_.chatter;
  if (!does_work) return;
  mix_.traffic.add(entry.session, entry.time);
  note_name(evidence_.chosen_databases, entry.database);
  for (std::size_t i = 0; i < parameters_.size(); ++i)
    mix_.parameters.add(parameters_[i].value_or(""));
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
