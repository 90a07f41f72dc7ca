#include "session.hpp"

namespace pgconc::history {
namespace {

constexpr std::size_t most_session_bytes = std::size_t{48} << 20U;
constexpr std::size_t most_databases = 8;

Obstacle reason_for_cut(Completeness ending) {
  return ending == Completeness::last || ending == Completeness::unfinished ? Obstacle::at_edge
                                                                            : Obstacle::cut;
}

/// By log_statement = 'mod', and so by 'ddl'.
bool is_omitted_by_mod(const Form& form) {
  if (form.kind == Form::Kind::unsupported) return false;
  return form.kind != Form::Kind::work || form.is_select;
}

/// Tells the session if the event's last statement may not be whole.
void judge_ending(const SessionEvent& event, const FormReader::Read& last, LoggedSession& session) {
  const Form& form = *last.form;
  if (event.ending == Completeness::whole || form.delimits()) return;
  if (event.ending >= Completeness::unfinished ||
      (event.ending == Completeness::last && last.lacks_parameter))
    return session.note_cut(reason_for_cut(event.ending));
  // Every log ends after some statement. It is in doubt where others go on in further lines, and
  // where a lost line would do the most harm.
  const bool may_go_on =
      !ends_with(trim(event.sql), ";") && (event.may_span_lines || form.changes_every_row);
  if (event.ending == Completeness::doubtful || may_go_on) session.note_doubt();
}

/// Hands each event to its session. When memory is full, it closes those that were silent longest.
class TransactionReader {
 public:
  TransactionReader(const Filter& filter, const TransactionSink& sink)
      : filter_(filter), sink_(sink) {}

  void add(const SessionEvent& event);
  Overview finish() {
    close_idle(0);
    return std::move(overview_);
  }

 private:
  struct Followed {
    LoggedSession session;
    std::int64_t last_event = 0;
    std::size_t bytes = 0;
  };

  void execute(const SessionEvent& event, LoggedSession& session);
  void close(std::uint64_t session);
  /// Closes all but that many of the sessions that were heard last.
  void close_idle(std::size_t kept);

  const Filter& filter_;
  const TransactionSink& sink_;
  Overview overview_;
  FormReader statements_;
  std::unordered_map<std::uint64_t, Followed> sessions_;
  std::size_t session_bytes_ = 0;
  std::int64_t events_ = 0;
};

void TransactionReader::add(const SessionEvent& event) {
  using Kind = SessionEvent::Kind;
  if (event.kind == Kind::connected || event.kind == Kind::disconnected) close(event.session);
  if (event.kind == Kind::disconnected) return;
  auto found = sessions_.find(event.session);
  if (event.kind == Kind::lost_text || event.kind == Kind::worked) {
    if (found == sessions_.end()) return;
    LoggedSession& session = found->second.session;
    event.kind == Kind::worked ? session.note_work(event.took) : session.note_cut(Obstacle::cut);
    return;
  }
  if (found == sessions_.end())
    found = sessions_.emplace(event.session, Followed{{overview_, filter_, sink_}}).first;
  Followed& followed = found->second;
  followed.last_event = ++events_;
  followed.session.hear(event, events_);
  const bool was_in_block = followed.session.is_in_block();
  if (event.kind == Kind::connected) followed.session.anchor();
  if (event.kind == Kind::called) {
    followed.session.begin_message(event, 1);
    followed.session.add_unreadable(Obstacle::fast_path);
    followed.session.end_message();
  }
  if (event.kind == Kind::sent) execute(event, followed.session);
  if (event.kind == Kind::failed) {
    const bool is_one = !statements_.open(event.sql, event.parameters) && statements_.count() == 1;
    followed.session.fail(event, is_one && statements_.read(0).form->kind == Form::Kind::commit);
  }
  overview_.traffic.follow_block(was_in_block, followed.session.is_in_block());
  session_bytes_ -= followed.bytes;
  session_bytes_ += followed.bytes = followed.session.bytes();
  while (session_bytes_ > most_session_bytes) close_idle(sessions_.size() / 2);
}

void TransactionReader::execute(const SessionEvent& event, LoggedSession& session) {
  const std::optional<Obstacle> obstacle =
      event.is_too_long ? Obstacle::too_long : statements_.open(event.sql, event.parameters);
  const std::size_t count = obstacle ? 0 : statements_.count();
  const bool is_in_time = filter_.has_time(event.time);
  session.begin_message(event, count);
  const bool is_cut = event.ending >= Completeness::unfinished && !event.is_too_long;
  // With standard_conforming_strings off, a backslash hides a quote from the server alone.
  const bool has_open_quote = obstacle == Obstacle::unreadable && !contains(event.sql, '\\');
  if (has_open_quote || (is_cut && count == 0)) {
    session.add_unreadable(reason_for_cut(event.ending));
    if (event.ending == Completeness::whole) session.note_broken();
  } else if (obstacle) {
    session.add_unreadable(*obstacle);
  }
  bool does_work = false;
  bool is_beyond_mod = count > 0;
  for (std::size_t i = 0; i < count; ++i) {
    const FormReader::Read statement = statements_.read(i);
    const Form& form = *statement.form;
    const bool delimits = form.kind == Form::Kind::begin || form.kind == Form::Kind::commit;
    // A pool may send ROLLBACK at any time.
    const bool ends_block = form.kind == Form::Kind::rollback && session.is_in_block();
    overview_.blocks += delimits ? 1 : 0;
    does_work = does_work || delimits || form.kind == Form::Kind::work || ends_block;
    is_beyond_mod = is_beyond_mod && is_omitted_by_mod(form);
    overview_.damage.note_statement(event.longest_line, form);
    session.add(statement);
    if (form.is_broken) {
      session.note_cut(reason_for_cut(event.ending));
      if (event.ending == Completeness::whole) session.note_broken();
    } else if (i + 1 == count) {
      judge_ending(event, statement, session);
    }
  }
  session.end_message();
  session.note_work(event.took);
  if (!is_in_time) return;
  if (!event.sql.empty()) ++(event.is_timed ? overview_.timed : overview_.untimed);
  if (is_beyond_mod && !event.is_timed) ++overview_.beyond_mod;
  overview_.statements += std::max<std::int64_t>(static_cast<std::int64_t>(count), 1);
  if (count == 0 && !obstacle) ++overview_.chatter;
  if (!does_work) return;
  overview_.traffic.add(event.session, event.time);
  if (!event.database.empty() && overview_.databases.size() < most_databases &&
      !contains(overview_.databases, event.database))
    overview_.databases.emplace(event.database);
  for (const auto& value : event.parameters) overview_.parameters.add(value.value_or(""));
}

void TransactionReader::close(std::uint64_t session) {
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) return;
  overview_.traffic.follow_block(found->second.session.is_in_block(), false);
  found->second.session.close();
  session_bytes_ -= found->second.bytes;
  sessions_.erase(found);
}

void TransactionReader::close_idle(std::size_t kept) {
  std::vector<std::pair<std::int64_t, std::uint64_t>> by_age;
  for (const auto& [session, followed] : sessions_)
    by_age.emplace_back(followed.last_event, session);
  std::sort(by_age.begin(), by_age.end());
  for (std::size_t i = 0; i + kept < by_age.size(); ++i) close(by_age[i].second);
}

}  // namespace

Overview read_transactions(const std::function<void(const EventSink&)>& source,
                           const Filter& filter, const TransactionSink& sink) {
  TransactionReader reader(filter, sink);
  source([&](const SessionEvent& event) { reader.add(event); });
  return reader.finish();
}

}  // namespace pgconc::history
