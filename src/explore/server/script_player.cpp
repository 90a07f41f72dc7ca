#include "script_player.hpp"

#include <fmt/core.h>

#include "pgconc/workloads/script_levels.hpp"
#include "shown_values.hpp"

namespace pgconc::explore {
namespace {

/// A built-in task's own checks are made for whole runs, and read whole tables.
workloads::TaskSource with_users_checks(workloads::TaskSource source) {
  if (source.built_in) source.checks.erase(source.checks.begin());
  source.built_in = source.by_index = false;
  source.damage.reset();
  return source;
}

/// Scripts that an exception leaves unfinished must end while what they refer to still exists.
struct Unwinder {
  std::deque<Actor>& actors;

  ~Unwinder() {
    for (Actor& actor : actors) {
      if (!actor.has_ended()) actor.abandon();
    }
  }
};

}  // namespace

ScriptPlayer::ScriptPlayer(const Question& question, const Place& place, const Stop& stop)
    : question_(question),
      place_(place),
      stop_(stop),
      stage_(std::make_unique<Stage>(question, place, stop)),
      catalog_(stage_->catalog),
      sequences_(stage_->session, catalog_, most_transactions) {
  sequences_.hand_out(stage_->stepper);
  if (const auto source = with_users_checks(question.task.source); !source.checks.empty())
    checker_ = &add_task(source);
  for (const std::string& failure : failed_checks({}))
    false_checks_.push_back(split(failure, '\n').front());
}

void ScriptPlayer::renew_stage() {
  const TimePoint start = Clock::now();
  if (renewal_time_ > deadline_ - start) throw OutOfTime();
  stage_.reset();
  place_.renew();
  stage_ = std::make_unique<Stage>(question_, place_, stop_);
  sequences_.hand_out(stage_->stepper);
  renewal_time_ = Clock::now() - start;
}

const workloads::Task& ScriptPlayer::add_task(const workloads::TaskSource& source) {
  std::set<std::string> defined;
  for (const auto& entry : question_.variables) defined.insert(entry.first);
  return tasks_.emplace_back(source, defined);
}

std::size_t ScriptPlayer::add_program(const workloads::Task& task, std::size_t script) {
  programs_.emplace_back(task, script, catalog_);
  activities_.emplace_back();
  return programs_.size() - 1;
}

void ScriptPlayer::leave_out(std::size_t program, const std::string& obstacle) {
  if (!is_left_out(program)) programs_[program].obstacle = obstacle;
}

void ScriptPlayer::leave_out_if_invalid(std::size_t program, const Step& step) {
  const std::string& code = step.sqlstate;
  if (step.statement == nullptr ||
      (!sqlstate::is_invalid_statement(code) && code != sqlstate::feature_not_supported))
    return;
  const bool lacks_object = code == sqlstate::undefined_table || code == sqlstate::undefined_column;
  const bool may_need_pasting =
      question_.protocol != plan::Protocol::simple &&
      (step.statement->parts.size() > 1 || step.statement->needs_pasting ||
       (!lacks_object && !step.values->empty()));
  leave_out(program,
            fmt::format("{}: {} (SQLSTATE {}){}", step.statement->location.text(),
                        shown_error(step, *this), code,
                        may_need_pasting ? ". If pgbench runs this script, try -M simple" : ""));
}

void ScriptPlayer::check_time() const {
  if (Clock::now() > deadline_ || plays_ >= most_plays_) throw OutOfTime();
}

const Repertoire& ScriptPlayer::repertoire_of(const Member& member) {
  const workloads::Task& task = *programs_[member.program].task;
  const std::string level = member.overrides ? plan::isolation_levels()[member.level] : "";
  Repertoire& repertoire = repertoires_[{&task, level}];
  if (repertoire.workload) return repertoire;
  plan::Load load;
  load.clients = most_transactions;
  for (std::size_t i = 0; member.overrides && i < task.scripts.size(); ++i) {
    if (workloads::obstacle_to_level(task.scripts[i]).empty())
      load.levels[workloads::script_name(task, i)] = level;
  }
  repertoire.workload = task.driver.make_workload(task, question_.variables, load, question_.seed);
  for (const engine::WorkloadStatement& statement : repertoire.workload->statements())
    repertoire.statements.emplace_back(statement, catalog_);
  return repertoire;
}

/// A SET, and a query that is empty unless the script may draw from the server.
std::array<std::string, 2> ScriptPlayer::readying(const Trial& trial,
                                                  std::size_t connection) const {
  const Member& member = trial.members[connection];
  const Program& program = programs_[member.program];
  Strings calls = sequences_.rewinding(connection);
  if (program.draws_in_sql || program.footprint.is_opaque)
    calls.push_back(
        fmt::format("setseed({})", FocusedDraws(trial.focus, trial.picks[connection]).seed()));
  return {fmt::format("SET default_transaction_isolation = '{}';",
                      plan::isolation_words(plan::isolation_levels()[member.level])),
          calls.empty() ? "" : "SELECT " + join(calls, ", ")};
}

std::string ScriptPlayer::preamble(const Trial& trial, std::size_t connection) const {
  const auto [setting, query] = readying(trial, connection);
  return query.empty() ? setting : setting + " " + query;
}

void ScriptPlayer::prepare(const Trial& trial, std::size_t connection) {
  Stepper& stepper = stage_->stepper;
  const auto [setting, query] = readying(trial, connection);
  if (std::exchange(stage_->levels[connection], setting) != setting)
    stepper.run(connection, setting);
  if (const Values none; !query.empty()) {
    stepper.prepare(connection, query);
    stepper.run(connection, query, &none);
  }
  const Member& member = trial.members[connection];
  const Program& program = programs_[member.program];
  if (!stage_->prepared[connection].insert(member).second) return;
  for (const engine::WorkloadStatement& statement : repertoire_of(member).statements) {
    if (statement.location.file != program.script().name) continue;
    if (statement.is_sent_by_name(question_.protocol) && !program.keeps_session_state)
      stepper.prepare(connection, statement.sql);
    if (!contains(statement.sql, '$') || !described_.insert(statement.sql).second) continue;
    const std::vector<std::int64_t> types = stepper.parameter_types(connection, statement.sql);
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (stage_->catalog.plain_types.count(types[i]) > 0)
        plain_parameters_.emplace(statement.sql, i);
    }
  }
}

Play ScriptPlayer::play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) {
  check_time();
  for (const Member& member : trial.members) {
    if (is_left_out(member.program)) throw Unplayable();
  }
  if (!stage_) renew_stage();
  if (++plays_ % 64 == 0 && question_.progress) question_.progress(plays_);
  Play play;
  try {
    perform(trial, schedule, deadlocks, play);
    conclude(trial, play);
  } catch (const RunError& error) {
    // No script is to blame for a server that is gone.
    stage_->session.query("SELECT 1");
    const auto* const line = dynamic_cast<const LineFailure*>(&error);
    for (std::size_t i = 0; i < trial.size(); ++i) {
      const std::size_t program = trial.members[i].program;
      if (line != nullptr && line->connection() < trial.size() && line->connection() != i) continue;
      const auto last = std::find_if(play.steps.rbegin(), play.steps.rend(), [&](const Step& step) {
        return line != nullptr && step.connection == i && step.statement != nullptr;
      });
      leave_out(program, last == play.steps.rend() ? error.what()
                                                   : last->statement->location.with(error.what()));
    }
    stage_.reset();
    throw Unplayable();
  }
  put_back(play.changes);
  return play;
}

void ScriptPlayer::perform(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks,
                           Play& play) {
  const bool awaits_server = deadlocks == Deadlocks::left_to_server;
  play.endings.resize(trial.size());
  std::deque<FocusedDraws> draws;
  const Unwinder unwinder{stage_->actors};
  bool is_opaque = false;
  for (const std::size_t connection : schedule.priority) {
    prepare(trial, connection);
    try {
      if (awaits_server && can_hasten_deadlocks_)
        stage_->stepper.run(connection, "SET deadlock_timeout = 20");
    } catch (const db::SqlError&) {
      can_hasten_deadlocks_ = false;
    }
    const Member& member = trial.members[connection];
    const Program& program = programs_[member.program];
    is_opaque = is_opaque || program.footprint.is_opaque;
    draws.emplace_back(trial.focus, trial.picks[connection]);
    if (program.draws_in_sql) draws.back().seed();
    stage_->actors[connection].start(program, repertoire_of(member), draws.back(), play);
  }
  stage_->make_moves(schedule, deadlocks, play);
  for (const std::size_t connection : schedule.priority) {
    if (awaits_server || programs_[trial.members[connection].program].keeps_session_state)
      stage_->reset_session(connection);
  }
  for (const FocusedDraws& each : draws) play.lows.insert(each.lows().begin(), each.lows().end());
  // Every trial has serial orders, so the other schedules can do without this query.
  if (is_opaque && schedule.moves.empty() && stage_->log.schema_has_changed())
    throw RunError("a function or trigger changes the schema, which explore cannot undo");
}

/// Each has its name on its first line.
Strings ScriptPlayer::failed_checks(const results::Counters& counters) {
  Strings failures;
  if (checker_ == nullptr) return failures;
  std::optional<db::Session>& session = stage_->for_checks;
  if (!session) session.emplace(place_.target, &stop_).lift_timeouts();
  const workloads::CheckInputs inputs{question_.variables, counters, "", place_.settings};
  for (const results::Check& check :
       workloads::run_checks(*session, *checker_, inputs, {place_.protection}).checks) {
    if (!check.ok && !contains(false_checks_, check.name))
      failures.push_back(check.name + "\n" + check.detail);
  }
  return failures;
}

void ScriptPlayer::conclude(const Trial& trial, Play& play) {
  play.changes = stage_->log.take();
  for (auto& [table, changes] : play.changes) {
    for (TableChanges::Write& write : changes.writes) {
      while (write.connection < trial.size() && stage_->stepper.pid(write.connection) != write.pid)
        ++write.connection;
      if (write.connection == trial.size()) throw RunError("another session wrote to the tables");
      play.endings[write.connection].wrote = true;
      // The text of a script does not show all that it writes, as by a cascade.
      programs_[trial.members[write.connection].program].footprint.writes.insert(
          catalog_.tables.at(table).bare_name);
    }
  }
  for (std::size_t i = 0; trial.size() == 1 && i < play.steps.size(); ++i)
    leave_out_if_invalid(trial.members[0].program, play.steps[i]);
  results::Counters counters;
  for (std::size_t i = 0; i < trial.size(); ++i) {
    activities_[trial.members[i].program].note(play, i);
    const Ending::Kind kind = play.endings[i].kind;
    if (kind == Ending::Kind::absent) continue;
    ++(kind == Ending::Kind::committed     ? counters.committed
       : kind == Ending::Kind::rolled_back ? counters.rolled_back
                                           : counters.failed);
  }
  if (const Strings failures = failed_checks(counters); !failures.empty())
    play.failed_check = replace_all(failures.front(), "\n", ": ");
}

/// Where the rows cannot be put back, the next play gets a fresh copy.
void ScriptPlayer::put_back(Changes& changes) {
  bool is_fresh = false;
  for (auto& [table, changed] : changes) {
    if (!changed.is_truncated) continue;
    if (first_rows_.count(table) == 0) {
      if (!std::exchange(is_fresh, true)) renew_stage();
      first_rows_[table] = stage_->log.all_rows(table);
    }
    changed.removed = first_rows_[table];
  }
  if (!is_fresh && !stage_->log.undo(changes)) stage_.reset();
}

}  // namespace pgconc::explore
