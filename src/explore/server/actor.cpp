#include "actor.hpp"

#include "../tables/held_locks.hpp"
#include "../tables/inner_pauses.hpp"

namespace pgconc::explore {
namespace {

using Outcome = engine::Attempt::Outcome;
using sql::Role;
using Status = engine::Reply::Status;

constexpr int most_tries = 3;
constexpr int rows_in_excerpt = 3;
constexpr std::size_t longest_in_excerpt = 200;

std::size_t kind_of(const Program& program, const engine::Workload& workload) {
  if (program.task->source.driver.empty() || workload.kinds().size() == 1) return program.in_task;
  const Strings& kinds = workload.kinds();
  return std::find(kinds.begin(), kinds.end(), program.name) - kinds.begin();
}

}  // namespace

Actor::Actor(Stepper& stepper, db::Session& observer, std::size_t connection,
             plan::Protocol protocol, const Catalog& catalog, std::function<void(Play&)> settle)
    : stepper_(stepper),
      observer_(observer),
      connection_(connection),
      protocol_(protocol),
      catalog_(catalog),
      settle_(std::move(settle)) {}

Actor::~Actor() {
  abandon();
  executor_ = nullptr;
  fiber_.resume();
}

void Actor::start(const Engagement& part) {
  program_ = &part.program;
  repertoire_ = &part.repertoire;
  draws_ = &part.draws;
  play_ = &part.play;
  is_probed_ = part.is_probed;
  held_ = {};
  engine::Workload& workload = *repertoire_->workload;
  std::unique_ptr<engine::Executor>& executor = executors_[&workload];
  if (!executor) executor = workload.make_executor(*this);
  executor_ = executor.get();
  executor_->begin_afresh(connection_, kind_of(*program_, workload), *draws_);
  step_ = SIZE_MAX;
  has_move_ = has_worked_ = false;
  resume();
}

void Actor::resume() {
  fiber_.resume();
  if (fatal_) std::rethrow_exception(std::exchange(fatal_, nullptr));
}

void Actor::run_to_pause() {
  if (awaits_answer()) {
    open_gate(observer_);
    stepper_.note_progress(connection_);
  } else {
    resume();
  }
  settle_(*play_);
}

void Actor::set_off(Duration head_start) {
  resume();
  // A sleep would take longer than most statements do.
  for (const TimePoint end = Clock::now() + head_start; Clock::now() < end;) {
  }
}

void Actor::begin_early() {
  is_early_ = is_paused() && next_->role() == Role::begin;
  if (is_early_) run_to_pause();
}

void Actor::abandon() {
  is_abandoned_ = true;
  while (!has_ended()) fiber_.resume();
}

void Actor::serve() {
  while (executor_ != nullptr) {
    try {
      run_script();
    } catch (...) {
      fatal_ = std::current_exception();
    }
    state_ = State::idle;
    fiber_.suspend();
  }
}

void Actor::run_script() {
  for (int tries = 1;;) {
    Outcome outcome = Outcome::failed;
    try {
      outcome = executor_->run(connection_).outcome;
    } catch (const db::ConnectionError&) {
      throw;
    } catch (const RunError& error) {
      // As when a \gset finds no row, which may be the very effect of the schedule.
      if (step_ == SIZE_MAX) throw LineFailure(connection_, error.what());
      play_->steps[step_].sqlstate = script_error;
      play_->steps[step_].error = error.what();
    }
    if (is_abandoned_) return;
    if (outcome == Outcome::paused) continue;
    Ending& ending = play_->endings[connection_];
    ending.step = step_;
    ending.draws = draws_->count();
    ending.kind = outcome == Outcome::committed     ? Ending::Kind::committed
                  : outcome == Outcome::rolled_back ? Ending::Kind::rolled_back
                  : outcome == Outcome::conflict    ? Ending::Kind::aborted
                                                    : Ending::Kind::failed;
    pipeline_.reset();
    owns_block_ = has_move_ = false;
    open_steps_.clear();
    if (in_block()) {
      add_step({connection_, nullptr, 0, "ROLLBACK"});
      exchange("ROLLBACK");
    }
    // What it has committed already cannot be left out, so it goes on as in a benchmark.
    if (outcome != Outcome::conflict || ending.transactions == 0 || !can_retry_) return;
    if (++tries > most_tries) return;
    ending.has_retried = true;
    draws_->rewind(draws_at_retry_point_);
  }
}

/// False if the script is abandoned.
bool Actor::await(State state) {
  if (is_abandoned_) return false;
  state_ = state;
  fiber_.suspend();
  return !is_abandoned_;
}

void Actor::add_step(Step step) {
  step_ = play_->steps.size();
  play_->steps.push_back(std::move(step));
}

/// Nothing if it failed. That is charged to the latest step.
std::optional<Answer> Actor::exchange(const std::string& sql, const Values* values) {
  if (is_abandoned_) return std::nullopt;
  stepper_.send(connection_, sql, values);
  if (!await(State::awaits_answer)) return std::nullopt;
  Answer answer = stepper_.take(connection_);
  if (!answer.failed()) return answer;
  Step& step = play_->steps[step_];
  error_ = {step.number, answer.sqlstate, answer.message};
  step.sqlstate = answer.sqlstate;
  step.error = answer.message;
  step.is_raised = answer.is_raised;
  return std::nullopt;
}

engine::Reply Actor::failure() const {
  if (is_abandoned_) return {Status::lost};
  return {sqlstate::is_conflict(error_.sqlstate) ? Status::conflict : Status::error};
}

engine::Reply Actor::execute(const engine::StatementCall& request, engine::RowReader* reader) {
  const KnownStatement& statement = repertoire_->statements[request.statement];
  next_ = &statement;
  if (!has_move_ && !await(State::awaits_move)) return {Status::lost};
  has_move_ = statement.only_prepares && !std::exchange(is_early_, false);
  has_worked_ = has_worked_ || !statement.only_prepares;
  if (!in_transaction()) {
    draws_at_retry_point_ = draws_->count();
    can_retry_ = true;
  }
  const engine::Reply reply = perform(request, reader);
  if (program_->role == Program::Use::given && !is_abandoned_) return {};
  return reply.ok() && owns_block_ && !in_pipeline() ? end_own_block() : reply;
}

/// Whether pgconc sends BEGIN before it, so that it can pause before the commit, or see its locks.
bool Actor::wraps(const KnownStatement& statement) const {
  if (in_block() || delimits(statement.role())) return false;
  if (in_pipeline()) return true;
  const Schedule& schedule = play_->schedule;
  const bool runs_freely = schedule.head_start && play_->moves.size() > schedule.moves.size();
  return statement.fits_in_block && program_->role != Program::Use::given && !runs_freely &&
         (statement.may_write || (is_probed_ && statement.is_worth_probing));
}

/// A lock that the transaction held before says nothing of a statement whose text hides nothing.
void Actor::probe(std::size_t number) {
  const KnownStatement& statement = repertoire_->statements[number];
  if (!is_probed_ || !in_block()) return;
  const bool is_opaque = statement.footprint.is_opaque || ends_block(statement.role());
  const Footprint held = footprint_by_locks(observer_, stepper_.pid(connection_), is_opaque);
  Tables fresh = held.all();
  for (const std::string& table : is_opaque ? Tables() : held_.all()) fresh.erase(table);
  Footprint& probed = play_->probed[number];
  probed.add(held.within(fresh));
  probed.sequences = held.sequences;
  held_ = held;
}

bool Actor::runs_deferred_triggers() const {
  return !catalog_.deferring_tables.empty() &&
         (program_->footprint.is_unknown ||
          !common_to(program_->footprint.writes, catalog_.deferring_tables).empty());
}

/// As the commit would, which then needs a move of its own. `number` is the statement to blame.
bool Actor::fire_deferred_triggers(std::size_t number) {
  add_step({connection_, nullptr, number, "SET CONSTRAINTS ALL IMMEDIATE"});
  if (!exchange(play_->steps[step_].sql)) return false;
  probe(number);
  return await(State::awaits_move);
}

engine::Reply Actor::perform(const engine::StatementCall& request, engine::RowReader* reader) {
  const KnownStatement& statement = repertoire_->statements[request.statement];
  const bool commits = statement.has_role(Role::commit);
  if (statement.role() == Role::commit && in_block() && runs_deferred_triggers() &&
      !fire_deferred_triggers(request.statement))
    return failure();
  const bool is_wrapped = wraps(statement);
  if (is_wrapped) add_step({connection_, nullptr, 0, "BEGIN"});
  Step step{connection_, &statement, request.statement,
            request.text != nullptr ? request.text : statement.sql};
  if (request.text == nullptr) {
    step.values.emplace(request.value_count);
    for (int i = 0; i < request.value_count; ++i) {
      if (request.values[i] != nullptr) (*step.values)[i] = request.values[i];
    }
  }
  add_step(step);
  open_steps_.push_back(step_);
  if (is_wrapped && !exchange("BEGIN")) return failure();
  owns_block_ = (owns_block_ || is_wrapped) && !statement.has_role(Role::begin);
  // These may commit a part of their work, and then fail.
  can_retry_ = can_retry_ && (in_block() || !statement.has_role(Role::call)) &&
               (!commits || statement.parts.size() == 1);
  if (const std::optional<InnerPause>& inside = play_->schedule.inside;
      inside && inside->connection == connection_ && inside->statement == request.statement) {
    if (!exchange(counting_stops(inside->stop))) return failure();
    if (statement.parts.size() == 1 && statement.facts[0].command == "do")
      step.sql = with_stops(step.sql);
  }
  const std::optional<Answer> answer = exchange(step.sql, step.values ? &*step.values : nullptr);
  if (!answer) return failure();
  record(*answer, play_->steps[step_]);
  if (statement.is_worth_probing) probe(request.statement);
  for (const StatementResult& result : answer->results) {
    if (reader != nullptr) reader->read(result);
  }
  const bool rolls_back = statement.has_role(Role::rollback);
  if (in_block() && !commits && !rolls_back) return {};
  const bool is_kept = !rolls_back || program_->reads_until_rollback;
  close_transaction(is_kept);
  return {Status::ok, {is_kept ? engine::Effects::End::commit : engine::Effects::End::rollback}};
}

void Actor::record(const Answer& answer, Step& step) const {
  step.rows = answer.rows();
  for (const StatementResult& result : answer.results) {
    step.tags.push_back(result.tag);
    step.row_count += result.total();
    for (std::size_t i = 0; i < result.types.size(); ++i) {
      if (catalog_.plain_types.count(result.types[i]) == 0) step.text_columns.insert(i);
    }
    for (int i = 0; result.is_large() && i < result.count(); ++i) {
      if (i >= rows_in_excerpt && i + 1 < result.count()) continue;
      for (auto& value : step.excerpt.emplace_back(result.kept().rows[i])) {
        if (value) value = one_line(*value, longest_in_excerpt);
      }
    }
  }
}

engine::Reply Actor::end_own_block() {
  owns_block_ = false;
  const std::size_t number = play_->steps[step_].number;
  if (!(runs_deferred_triggers() ? fire_deferred_triggers(number) : await(State::awaits_move)))
    return failure();
  add_step({connection_, nullptr, number, "COMMIT"});
  if (!exchange("COMMIT")) return failure();
  close_transaction(true);
  return {Status::ok, {engine::Effects::End::commit}};
}

void Actor::close_transaction(bool commits) {
  bool did_work = false;
  for (const std::size_t index : std::exchange(open_steps_, {})) {
    Step& step = play_->steps[index];
    step.is_kept = commits;
    did_work = did_work || (!step.statement->only_prepares && !delimits(step.statement->role()));
  }
  if (commits && did_work) ++play_->endings[connection_].transactions;
  owns_block_ = false;
  // After AND CHAIN, a retry would start before the commit.
  can_retry_ = can_retry_ && !in_block();
}

void Actor::start_pipeline() {
  if (!in_block()) draws_at_retry_point_ = draws_->count();
  can_retry_ = can_retry_ || !in_block();
  pipeline_.emplace();
}

void Actor::queue(const engine::StatementCall& request, engine::RowReader* reader) {
  if (!pipeline_ || !pipeline_->ok()) return;
  const int committed = play_->endings[connection_].transactions;
  const engine::Reply reply = execute(request, reader);
  can_retry_ = can_retry_ && committed == play_->endings[connection_].transactions;
  if (!reply.ok() || reply.effects.last != engine::Effects::End::none) pipeline_ = reply;
}

void Actor::sync_pipeline() {
  if (!pipeline_ || !pipeline_->ok() || !owns_block_) return;
  pipeline_ = end_own_block();
  can_retry_ = can_retry_ && !pipeline_->ok();
}

engine::Reply Actor::end_pipeline() {
  sync_pipeline();
  return std::exchange(pipeline_, std::nullopt).value_or(engine::Reply());
}

}  // namespace pgconc::explore
