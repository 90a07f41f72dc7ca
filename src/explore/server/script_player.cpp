#include "script_player.hpp"

#include <fmt/core.h>

#include "../answer/shown_values.hpp"
#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::explore {
namespace {

/// Scripts that an exception leaves unfinished must end while what they refer to still exists.
struct Unwinder {
  std::deque<Actor>& actors;

  ~Unwinder() {
    for (Actor& actor : actors) {
      if (!actor.has_ended()) actor.abandon();
    }
  }
};

/// Of a script that was played alone.
void refuse_if_invalid(const Scripts& scripts, std::size_t program, const Step& step) {
  const std::string& code = step.sqlstate;
  if (step.statement == nullptr ||
      (!sqlstate::is_invalid_statement(code) && code != sqlstate::feature_not_supported))
    return;
  const bool lacks_object = code == sqlstate::undefined_table || code == sqlstate::undefined_column;
  const bool may_need_pasting =
      step.values && (step.statement->parts.size() > 1 || step.statement->needs_pasting ||
                      (!lacks_object && !step.values->empty()));
  Unplayable refusal;
  refusal.obstacles[program] = fmt::format(
      "{}: {} (SQLSTATE {}){}", step.statement->location.text(), shown_error(step, scripts), code,
      may_need_pasting ? ". If pgbench runs this script, try -M simple" : "");
  throw std::move(refusal);
}

Unplayable blame(const RunError& error, const Trial& trial, const Play& play) {
  Unplayable refusal;
  const auto* const line = dynamic_cast<const LineFailure*>(&error);
  for (std::size_t i = 0; i < trial.size(); ++i) {
    if (line != nullptr && line->connection() < trial.size() && line->connection() != i) continue;
    const auto last = std::find_if(play.steps.rbegin(), play.steps.rend(), [&](const Step& step) {
      return line != nullptr && step.connection == i && step.statement != nullptr;
    });
    refusal.obstacles.emplace(
        trial.members[i].program,
        last == play.steps.rend() ? error.what() : last->statement->location.with(error.what()));
  }
  return refusal;
}

}  // namespace

ScriptPlayer::ScriptPlayer(const Scripts& scripts, const Place& place, std::size_t worker,
                           const Cores& cores, const Stop& stop)
    : scripts_(scripts), place_(place), worker_(worker), cores_(cores), stop_(stop) {
  if (worker == 0) target_ = place.target;
}

void ScriptPlayer::get_ready() {
  if (!stage_) renew_stage();
  pin(true);
}

void ScriptPlayer::pin(bool to_one_core) {
  if (!place_.is_throwaway) return;
  std::vector<int> pids = {0, stage_->session.backend().pid};
  for (std::size_t i = 0; i < most_transactions; ++i) pids.push_back(stage_->stepper.pid(i));
  for (const int pid : pids) to_one_core ? cores_.pin(pid, worker_) : cores_.release(pid);
}

void ScriptPlayer::renew_stage() {
  const TimePoint start = Clock::now();
  if (renewal_time_ > deadline_ - start) throw OutOfTime();
  stage_.reset();
  const std::optional<db::Target> fresh = std::exchange(target_, std::nullopt);
  stage_ = std::make_unique<Stage>(scripts_, place_, fresh ? *fresh : place_.renew(worker_), stop_);
  renewal_time_ = Clock::now() - start;
  pin(true);
}

Repertoire& ScriptPlayer::repertoire_of(const Member& member) {
  const workloads::Task& task = *scripts_.program(member.program).task;
  const std::string level = member.overrides ? plan::isolation_levels()[member.level] : "";
  Repertoire& repertoire = repertoires_[{&task, level}];
  if (repertoire.workload) return repertoire;
  plan::Load load;
  load.clients = most_transactions;
  for (std::size_t i = 0; member.overrides && i < task.scripts.size(); ++i) {
    if (workloads::obstacle_to_level(task.scripts[i]).empty())
      load.levels[workloads::script_name(task, i)] = level;
  }
  const Question& question = scripts_.question;
  repertoire.workload = task.driver.make_workload(task, question.variables, load, question.seed);
  for (const engine::WorkloadStatement& statement : repertoire.workload->statements())
    repertoire.statements.emplace_back(statement, scripts_.catalog);
  return repertoire;
}

void ScriptPlayer::prepare(const Trial& trial, std::size_t connection, bool by_name, Play& play) {
  Stepper& stepper = stage_->stepper;
  const auto [setting, query] = scripts_.readying(trial, connection);
  if (std::exchange(stage_->levels[connection], setting) != setting)
    stepper.run(connection, setting);
  if (const Values none; !query.empty()) {
    stepper.prepare(connection, query);
    stepper.run(connection, query, &none);
  }
  const Member& member = trial.members[connection];
  const Program& program = scripts_.program(member.program);
  const bool is_probe = trial.purpose == Trial::Purpose::probe;
  if (!by_name || (!stage_->prepared[connection].insert(member).second && !is_probe)) return;
  for (const engine::WorkloadStatement& statement : repertoire_of(member).statements) {
    if (statement.location.file != program.script().name) continue;
    if (statement.is_sent_by_name(scripts_.question.protocol) && !program.keeps_session_state)
      stepper.prepare(connection, statement.sql);
    if (!is_probe || !contains(statement.sql, '$')) continue;
    const auto [types, is_new] = parameter_types_.try_emplace(statement.sql);
    if (is_new) types->second = stepper.parameter_types(connection, statement.sql);
    for (std::size_t i = 0; i < types->second.size(); ++i) {
      if (scripts_.catalog.plain_types.count(types->second[i]) > 0)
        play.plain_parameters.emplace(statement.sql, i);
    }
  }
}

Play ScriptPlayer::play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) {
  if (!stage_) renew_stage();
  const bool migrates = any_of(schedule.priority, [&](std::size_t each) {
    return scripts_.operation(trial, each).is_migration;
  });
  Play play;
  Changes given;
  try {
    stage_->provide_index(trial);
    given = establish_givens(trial);
    // A prepared statement may fail after a migration, which drivers mend by themselves.
    for (std::size_t i = 0; migrates && i < trial.size(); ++i) stage_->reset_session(i);
    for (const std::size_t connection : schedule.priority)
      prepare(trial, connection, !migrates, play);
    perform(trial, schedule, deadlocks, play);
    if (!migrates) conclude(trial, play);
    if (trial.purpose == Trial::Purpose::check) check(given, play);
  } catch (const RunError& error) {
    // No script is to blame for a server that is gone.
    stage_->session.query("SELECT 1");
    stage_.reset();
    throw blame(error, trial, play);
  }
  migrates ? stage_.reset() : put_back(given, play.changes);
  for (std::size_t i = 0; trial.size() == 1 && i < play.steps.size(); ++i)
    refuse_if_invalid(scripts_, trial.members[0].program, play.steps[i]);
  return play;
}

/// Also those of transactions that the schedule leaves out, so that all plays start alike.
Changes ScriptPlayer::establish_givens(const Trial& trial) {
  bool has_any = false;
  for (std::size_t i = 0; i < trial.size(); ++i) {
    const Program& program = scripts_.program(trial.members[i].program);
    if (!program.given) continue;
    has_any = true;
    Play unseen{{}, std::vector<Ending>(trial.size())};
    FocusedDraws draws(trial.focus, trial.picks[i]);
    if (program.draws_in_sql) draws.seed();
    const Unwinder unwinder{stage_->actors};
    stage_->actors[i].start(
        {scripts_.program(*program.given), repertoire_of({*program.given}), draws, unseen});
    stage_->make_moves({{}, {i}}, Deadlocks::cancelled, unseen);
    for (const Step& step : unseen.steps) {
      if (sqlstate::is_invalid_statement(step.sqlstate))
        throw LineFailure(i, "a \"given\" line is refused: " + shown_error(step, scripts_));
    }
  }
  return has_any ? stage_->log.take() : Changes();
}

void ScriptPlayer::perform(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks,
                           Play& play) {
  const bool awaits_server = deadlocks == Deadlocks::left_to_server;
  play.endings.resize(trial.size());
  std::deque<FocusedDraws> draws;
  const Unwinder unwinder{stage_->actors};
  for (const std::size_t connection : schedule.priority) {
    try {
      if (awaits_server && can_hasten_deadlocks_)
        stage_->stepper.run(connection, "SET deadlock_timeout = 20");
    } catch (const db::SqlError&) {
      can_hasten_deadlocks_ = false;
    }
    const Member& member = trial.members[connection];
    const Program& program = scripts_.program(member.program);
    draws.emplace_back(trial.focus, trial.picks[connection]);
    if (program.draws_in_sql) draws.back().seed();
    stage_->actors[connection].start({program, repertoire_of(member), draws.back(), play,
                                      trial.purpose == Trial::Purpose::probe});
  }
  if (schedule.head_start) pin(false);
  stage_->make_moves(schedule, deadlocks, play);
  if (schedule.head_start) pin(true);
  for (const std::size_t connection : schedule.priority) {
    if (scripts_.program(trial.members[connection].program).keeps_session_state)
      stage_->reset_session(connection);
    if (awaits_server && can_hasten_deadlocks_)
      stage_->stepper.run(connection, "RESET deadlock_timeout");
  }
  for (const FocusedDraws& each : draws) play.lows.insert(each.lows().begin(), each.lows().end());
}

void ScriptPlayer::conclude(const Trial& trial, Play& play) {
  const auto is_opaque = [&](const Member& member) {
    return scripts_.operation(member.program).footprint.is_opaque;
  };
  // Every trial has serial orders, so the other schedules can do without this query.
  if (play.schedule.moves.empty() && any_of(trial.members, is_opaque) &&
      stage_->log.schema_has_changed())
    throw RunError("a function or trigger changes the schema, which explore cannot undo");
  play.changes = stage_->log.take();
  for (auto& [table, changes] : play.changes) {
    for (TableChanges::Write& write : changes.writes) {
      while (write.connection < trial.size() && stage_->stepper.pid(write.connection) != write.pid)
        ++write.connection;
      if (write.connection == trial.size()) throw RunError("another session wrote to the tables");
      play.endings[write.connection].wrote = true;
    }
  }
}

std::vector<results::Check> ScriptPlayer::run_checks(const results::Counters& counters) {
  if (scripts_.checker == nullptr) return {};
  std::optional<db::Session>& session = stage_->for_checks;
  if (!session) session.emplace(stage_->session.target(), &stop_).lift_timeouts();
  const workloads::CheckInputs inputs{scripts_.question.variables, counters, "", place_.settings};
  return workloads::run_checks(*session, *scripts_.checker, inputs, {place_.protection}).checks;
}

void ScriptPlayer::check(const Changes& given, Play& play) {
  results::Counters counters;
  std::uint64_t digest = 0;
  for (const Ending& ending : play.endings) {
    if (ending.kind == Ending::Kind::absent) continue;
    digest += Random::derive(0, static_cast<std::uint64_t>(ending.kind));
    ++(ending.kind == Ending::Kind::committed     ? counters.committed
       : ending.kind == Ending::Kind::rolled_back ? counters.rolled_back
                                                  : counters.failed);
  }
  for (const auto& [table, changes] : combined(given, play.changes)) {
    for (const TableChanges::Version& row : changes.added)
      digest += Random::derive(std::hash<std::string>()(row.text), table);
    for (const TableChanges::Version& row : changes.removed)
      digest -= Random::derive(std::hash<std::string>()(row.text), table);
    if (changes.is_truncated) digest += Random::derive(1, table);
  }
  if (checked_.count(digest) == 0) checked_.emplace(digest, run_checks(counters));
  for (const results::Check& each : checked_[digest]) {
    if (each.ok || contains(scripts_.false_checks, each.name)) continue;
    play.failed_check = each.name;
    play.check_detail = each.detail;
    return;
  }
}

/// Where the rows cannot be put back, the next play gets a fresh copy.
void ScriptPlayer::put_back(const Changes& given, Changes& changes) {
  bool is_fresh = false;
  for (auto& [table, changed] : changes) {
    if (!changed.is_truncated) continue;
    if (first_rows_.count(table) == 0) {
      if (!std::exchange(is_fresh, true)) renew_stage();
      first_rows_[table] = stage_->log.all_rows(table);
    }
    changed.removed = first_rows_[table];
  }
  const auto is_truncated = [](const auto& entry) { return entry.second.is_truncated; };
  if (!is_fresh && (any_of(given, is_truncated) ||
                    !stage_->log.undo(given.empty() ? changes : combined(given, changes))))
    stage_.reset();
}

}  // namespace pgconc::explore
