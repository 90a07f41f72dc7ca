#include "session.hpp"

#include <utility>

#include "pgconc/base/random.hpp"
#include "pgconc/base/scan.hpp"
#include "pgconc/sql/settings.hpp"

namespace pgconc::history {
namespace {

constexpr std::size_t most_steps = 1000;
constexpr std::size_t most_transaction_bytes = std::size_t{4} << 20U;
/// After so many statements with no BEGIN or COMMIT, a session is taken to be outside a block.
constexpr std::size_t most_leading = 100;
constexpr std::size_t most_settings = 100;

bool does_work(const ShapeStep& step) {
  return step.form->kind == Form::Kind::work;
}

bool only_reads(const Shape& shape) {
  return all_of(shape.steps, [](const ShapeStep& step) {
    return !does_work(step) || step.form->only_reads_tables;
  });
}

/// Some drivers name the default level in every BEGIN. A script that did would ignore its cell's.
bool names_default(const sql::Modes& modes) {
  return modes.level == sql::Modes::Level::read_committed ||
         modes.level == sql::Modes::Level::read_uncommitted;
}

void update(sql::Modes& modes, const sql::Modes& later) {
  modes.update(later);
  if (names_default(modes)) modes.level = sql::Modes::Level::unnamed;
}

}  // namespace

std::uint64_t Shape::hash() const {
  std::uint64_t hash = 0;
  for (const ShapeStep& step : steps) hash = Random::derive(hash + step.savepoint, step.form->hash);
  for (const int trait : {static_cast<int>(modes.level), static_cast<int>(modes.read_only),
                          static_cast<int>(modes.deferrable), int{is_block}, int{rolls_back}}) {
    hash = hash * 8 + (hash >> 61U) + trait;
  }
  return hash;
}

void LoggedSession::Transaction::clear() {
  if (bytes > most_transaction_bytes / 64) {
    values.clear();
    values.shrink_to_fit();
    shape = {};
    comments = Strings();
  }
  shape.steps.clear();
  shape = {std::move(shape.steps)};
  values.clear();
  times.clear();
  took.clear();
  comments.clear();
  earlier_settings.reset();
  exists = may_go_on = has_settings = has_cursor = false;
  reason.reset();
  doubts = {};
  lacks_steps = false;
  broken_line.reset();
  error = Error::none;
  opening = 0;
  statements = 0;
  bytes = 0;
}

void LoggedSession::Transaction::keep_steps(std::size_t count) {
  shape.steps.resize(count);
  times.resize(std::min(times.size(), count));
  took.resize(std::min(took.size(), count));
  comments.resize(std::min(comments.size(), count));
}

void LoggedSession::hear(const SessionEvent& event, std::uint64_t order) {
  session_ = event.session;
  order_ = order;
  time_ = event.time;
  if (time_ && event.is_timed) *time_ -= event.took / 1000;
}

bool LoggedSession::continues_batch(const SessionEvent& event) {
  using Kind = TransactionId::Kind;
  const TransactionId& id = event.transaction;
  const std::int64_t last = std::exchange(id_, id).number;
  if (id.kind == Kind::local && id.number != 0) {
    const std::int64_t last_local = std::exchange(last_local_id_, id.number);
    overview_.id_changes += last_local != 0 && id.number > last_local ? 1 : 0;
    overview_.id_gaps += last_local != 0 && id.number - 1 > last_local ? 1 : 0;
  }
  const bool follows_extended = std::exchange(was_extended_, event.is_extended);
  if (!follows_extended || !event.is_extended || open_.exists || !ended_.may_go_on ||
      ended_.error != Transaction::Error::none) {
    return false;
  }
  if (id.kind == Kind::unknown && !only_reads(ended_.shape)) ++overview_.maybe_batched;
  // log_statement logs a statement before it runs, so only an earlier one can have got the id.
  return id.number != 0 && (id.number == last || (id.kind == Kind::assigned && !event.is_timed));
}

void LoggedSession::begin_message(const SessionEvent& event, std::size_t statements) {
  if (continues_batch(event)) {
    std::swap(open_, ended_);
    open_.shape.is_block = true;
    open_.is_lone = false;
  }
  settle();
  longest_line_ = event.longest_line;
  is_timed_ = event.is_timed;
  in_batch_ = statements > 1;
  unconfirmed_ = event.is_timed ? 0 : hash_of(event.sql);
}

void LoggedSession::end_message() {
  if (!open_.exists || in_block_) return;
  end();
  ended_.may_go_on = true;
}

void LoggedSession::add(const FormReader::Read& statement) {
  using Kind = Form::Kind;
  const Form& form = *statement.form;
  if (form.kind == Kind::begin) return begin_block(form);
  if (form.kind == Kind::commit || form.kind == Kind::rollback) return end_block(form);
  if (!open_.exists) start(in_batch_);
  ++open_.statements;
  if (form.kind == Kind::set_session) update(defaults_, form.modes);
  if (form.kind == Kind::reset_session) defaults_ = {};
  if (form.kind == Kind::set_transaction) update(open_.shape.modes, form.modes);
  follow_cursor(statement);
  if (!form.is_operation() && follow_settings(statement)) return;
  if (form.kind == Kind::unsupported && !open_.reason) open_.reason = form.obstacle;
  if (form.is_operation() || form.kind == Kind::local_setting) return add_step(statement);
  if (form.kind >= Kind::savepoint) follow_savepoint(statement);
}

void LoggedSession::add_unreadable(Obstacle reason) {
  if (!open_.exists) start(false);
  if (!open_.reason) open_.reason = reason;
  open_.lacks_steps = true;
}

void LoggedSession::note_cut(Obstacle reason) {
  if (latest().exists) latest().reason = reason;
}

void LoggedSession::note_doubt() {
  if (latest().exists) latest().doubts.may_lack_lines = true;
}

void LoggedSession::note_broken() {
  if (latest().exists) latest().broken_line = longest_line_;
}

void LoggedSession::note_work(std::int64_t microseconds) {
  Transaction& transaction = latest();
  // That of a COMMIT is no step's.
  if (microseconds == 0 || transaction.shape.steps.empty() || (!open_.exists && !ended_.may_go_on))
    return;
  transaction.took.resize(transaction.shape.steps.size());
  transaction.took.back() += microseconds;
}

void LoggedSession::start(bool is_block) {
  open_.exists = true;
  open_.is_lone = !is_block;
  open_.session = session_;
  open_.began = time_;
  open_.shape.modes = defaults_;
  // A lone statement gets a BEGIN, to carry the level that its session chose.
  open_.shape.is_block = is_block || defaults_.level != sql::Modes::Level::unnamed;
  savepoints_.clear();
}

void LoggedSession::begin_block(const Form& form) {
  anchor();
  if (in_block_ && !open_.shape.steps.empty()) {
    open_.reason = Obstacle::torn;
    end();
  }
  if (!open_.exists) start(true);
  in_block_ = true;
  ++open_.statements;
  update(open_.shape.modes, form.modes);
}

void LoggedSession::end_block(const Form& form) {
  if (!open_.exists) start(true);
  ++open_.statements;
  if (!in_block_ && open_.shape.steps.empty()) {
    // A pool may send ROLLBACK at any time, but a COMMIT has lost its BEGIN.
    const bool commits = form.kind == Form::Kind::commit;
    if (!is_anchored_ && (commits || !leading_.empty())) open_.reason = Obstacle::at_edge;
    if (is_anchored_ && commits) open_.reason = Obstacle::torn;
    leading_.clear();
  }
  anchor();
  if (form.obstacle) open_.reason = form.obstacle;
  open_.shape.rolls_back = form.kind == Form::Kind::rollback;
  const sql::Modes modes = open_.shape.modes;
  end();
  if (!form.chains) return;
  start(true);
  open_.shape.modes = modes;
  in_block_ = true;
}

void LoggedSession::add_step(const FormReader::Read& statement, std::size_t savepoint) {
  if (!std::exchange(open_.has_settings, true)) {
    for (const auto& [name, value] : overview_.settings.admit(settings_)) add_setting(name, value);
  }
  push_step(statement, savepoint);
}

void LoggedSession::push_step(const FormReader::Read& statement, std::size_t savepoint) {
  if (statement.lacks_parameter && !open_.reason) open_.reason = Obstacle::no_parameters;
  if (open_.shape.steps.size() == most_steps || open_.values.size() > longest_message ||
      open_.bytes > most_transaction_bytes) {
    return add_unreadable(Obstacle::too_long);
  }
  // Even a transaction that is left out keeps its steps, which give it a name.
  Doubts& doubts = open_.doubts;
  doubts.longest_line = std::max(doubts.longest_line, static_cast<std::uint32_t>(longest_line_));
  doubts.was_timed = doubts.was_timed || is_timed_;
  open_.shape.steps.push_back({statement.form, savepoint});
  open_.bytes += 2 * sizeof(ShapeStep) + statement.values.size() + statement.form->bytes;
  if (time_) open_.times.push_back(*time_);
  if (!statement.comments_before.empty() || !statement.comments_after.empty()) {
    open_.comments.resize(open_.shape.steps.size());
    open_.comments.back().append(statement.comments_before).append(statement.comments_after);
    open_.bytes += sizeof(std::string) + open_.comments.back().size();
  }
  if (savepoint > 0) return;
  open_.values += statement.values;
  if (open_.opening == 0 && statement.form->is_operation())
    open_.opening = statement.form->hash ^ hash_of(statement.values);
}

void LoggedSession::add_setting(const std::string& name, const std::optional<std::string>& value) {
  std::string packed;
  sql::pack(packed,
            value ? sql::InputValue{sql::InputValue::Kind::string, *value} : sql::InputValue());
  open_.shape.is_block = true;
  push_step({overview_.settings.form(name), packed});
}

bool LoggedSession::follow_settings(const FormReader::Read& statement) {
  const std::vector<sql::SettingChange> changes =
      sql::setting_changes(*statement.form, statement.values);
  if (changes.empty()) return false;
  if (!open_.earlier_settings) open_.earlier_settings = settings_;
  const auto change = [&](const std::string& name, const std::optional<std::string>& value) {
    if (open_.has_settings) add_setting(name, value);
    settings_.erase(name);
    if (value && settings_.size() < most_settings) settings_.emplace(name, *value);
  };
  for (const auto& [name, value] : changes) {
    if (name.empty()) {
      for (const auto& each : SettingValues(settings_)) {
        if (each.first != "role") change(each.first, std::nullopt);
      }
    } else if (is_replayed(name) && (value || settings_.count(name) > 0)) {
      change(name, value);
    }
  }
  settings_bytes_ = 0;
  for (const auto& [name, value] : settings_)
    settings_bytes_ += 2 * (4 * sizeof(std::string) + name.size() + value.size());
  return true;
}

/// A transaction that does not commit takes its SET back.
void LoggedSession::undo_settings(Transaction& transaction) {
  if (transaction.earlier_settings) settings_ = std::move(*transaction.earlier_settings);
  transaction.earlier_settings.reset();
}

/// A cursor that was declared stands for its query. One that a function opened does its work in
/// FETCH. If the server named it, the next call gives it another name.
void LoggedSession::follow_cursor(const FormReader::Read& statement) {
  open_.has_cursor = open_.has_cursor || statement.declares_cursor;
  const Form& form = *statement.form;
  if (form.kind != Form::Kind::chatter || !form.parts[0].is_any({"fetch", "move", "close"}) ||
      open_.has_cursor || only_reads(open_.shape)) {
    return;
  }
  if (!starts_with(form.parts.back().text, "\"<unnamed")) return add_step(statement);
  if (!open_.reason) open_.reason = Obstacle::cursor;
}

void LoggedSession::follow_savepoint(const FormReader::Read& statement) {
  if (open_.reason || !open_.shape.is_block) return;
  const Form::Kind kind = statement.form->kind;
  if (kind == Form::Kind::savepoint) {
    add_step(statement, savepoints_.size() + 1);
    savepoints_.push_back(
        {std::string(statement.values), open_.shape.steps.size(), open_.values.size()});
    return;
  }
  while (!savepoints_.empty() && savepoints_.back().name != statement.values)
    savepoints_.pop_back();
  if (savepoints_.empty()) return;
  if (kind == Form::Kind::rollback_to && open_.error != Transaction::Error::none) {
    // An error would end a script's transaction, so the script leaves out what was undone.
    open_.keep_steps(savepoints_.back().steps);
    open_.values.resize(savepoints_.back().values);
    open_.error = Transaction::Error::none;
  }
  add_step(statement, savepoints_.size());
  if (kind == Form::Kind::release) savepoints_.pop_back();
}

void LoggedSession::fail(const SessionEvent& error, bool ends_block) {
  const bool is_of_last =
      unconfirmed_ != 0 && (error.sql.empty() || hash_of(error.sql) == unconfirmed_);
  unconfirmed_ = 0;
  const bool has_ended = !in_block_ && ended_.exists && is_of_last;
  if (!has_ended && !open_.exists) {
    // It failed before the server had logged it.
    if (error.sql.empty()) return;
    settle();
    start(false);
  }
  Transaction& failed = has_ended ? ended_ : open_;
  if (failed.error == Transaction::Error::none)
    failed.error = error.is_conflict ? Transaction::Error::conflict : Transaction::Error::other;
  if (has_ended) undo_settings(ended_);
  if (!has_ended && (ends_block || !in_block_)) end();
}

void LoggedSession::end() {
  settle();
  if (open_.shape.rolls_back || open_.error != Transaction::Error::none) undo_settings(open_);
  open_.ended = time_;
  open_.order = order_;
  std::swap(open_, ended_);
  in_block_ = false;
}

void LoggedSession::settle() {
  if (!ended_.exists) return;
  if (!is_anchored_ && leading_.size() < most_leading) {
    leading_bytes_ += sizeof(Transaction) + ended_.bytes;
    leading_.push_back(ended_);
  } else {
    anchor();
    fold_retry(ended_);
  }
  ended_.clear();
}

void LoggedSession::anchor() {
  if (is_anchored_) return;
  is_anchored_ = true;
  for (Transaction& transaction : leading_) fold_retry(transaction);
  leading_ = std::vector<Transaction>();
  leading_bytes_ = 0;
}

/// pgconc makes its own conflicts and retries. Any other try that came to nothing, as under
/// optimistic locking, was retried if the next transaction opens with the same statement and
/// values.
void LoggedSession::fold_retry(Transaction& next) {
  Shape& shape = next.shape;
  const bool has_work = any_of(shape.steps, does_work);
  const bool has_error = next.error != Transaction::Error::none;
  if (!has_work && !has_error && !next.reason) {
    if (filter_.has_time(next.began)) overview_.chatter += next.statements;
    return;
  }
  if (tried_.exists && tried_.opening != 0 && tried_.opening == next.opening) {
    overview_.retries += filter_.has_time(tried_.began) ? 1 : 0;
  } else if (tried_.exists) {
    count(tried_);
  }
  tried_.clear();
  // ORMs end their reads with ROLLBACK, which pgconc would not count as work done.
  if (shape.rolls_back && only_reads(shape)) shape.rolls_back = false;
  if (next.error == Transaction::Error::conflict) {
    overview_.retries += filter_.has_time(next.began) ? 1 : 0;
  } else if (has_error || shape.rolls_back) {
    std::swap(tried_, next);
  } else {
    count(next);
  }
}

void LoggedSession::count(Transaction& transaction) {
  if (!filter_.has_time(transaction.began)) return;
  if (transaction.error != Transaction::Error::none) {
    transaction.reason = Obstacle::failed;
  } else if (transaction.broken_line) {
    overview_.damage.note_broken(*transaction.broken_line);
  }
  const std::size_t steps = transaction.shape.steps.size();
  if (transaction.times.size() != steps) transaction.times.clear();
  if (!transaction.took.empty()) transaction.took.resize(steps);
  if (!transaction.comments.empty()) transaction.comments.resize(steps);
  sink_(transaction);
}

void LoggedSession::close() {
  settle();
  anchor();
  if (open_.exists) {
    if (!open_.shape.steps.empty()) open_.reason = Obstacle::at_edge;
    end();
    settle();
  }
  if (tried_.exists) count(tried_);
  tried_.clear();
}

}  // namespace pgconc::history
