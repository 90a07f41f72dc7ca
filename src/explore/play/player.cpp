#include "player.hpp"

#include <fmt/core.h>

#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::explore {
namespace {

constexpr Duration least_patience = std::chrono::seconds(10);

std::string applying(const results::Settings& settings) {
  std::string sql;
  for (const auto& [name, value] : settings)
    sql += fmt::format("SELECT set_config({}, {}, false);", db::quote(name), db::quote(value));
  return sql;
}

/// A statement may wait for as long as others make their moves, and no commit needs to last.
std::string session_settings(const Place& place) {
  return applying(place.settings) +
         "SET lock_timeout = 0; SET statement_timeout = 0; SET synchronous_commit = off; "
         "SET idle_in_transaction_session_timeout = 0; SET jit = off";
}

/// Tables get the names that the scripts know them by.
Catalog open_catalog(db::Session& session, const Place& place) {
  ChangeLog::configure(session);
  if (const auto path = place.settings.find("search_path"); path != place.settings.end())
    session.query(applying({*path}));
  return read_catalog(session, place.own_relations);
}

std::string guard_for(const Place& place, const Catalog& catalog) {
  if (!place.own_relations) return {};
  return fmt::format(
      "SELECT format('%I.%I', nspname, relname) FROM pg_catalog.pg_locks "
      "JOIN pg_catalog.pg_class c ON c.oid = relation "
      "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
      "WHERE pid = pg_backend_pid() AND relation <> ALL ({}) AND relkind NOT IN ('i', 'I') "
      "AND nspname !~ '^pg_' AND nspname <> 'information_schema' LIMIT 1",
      catalog.relations);
}

/// A built-in task's own checks are made for whole runs, and read whole tables.
workloads::TaskSource with_users_checks(workloads::TaskSource source) {
  if (source.built_in) source.checks.erase(source.checks.begin());
  source.built_in = source.by_index = false;
  source.damage.reset();
  return source;
}

std::size_t kind_of(const Program& program, const engine::Workload& workload) {
  if (program.task->source.driver.empty() || workload.kinds().size() == 1) return program.position;
  const Strings& kinds = workload.kinds();
  return std::find(kinds.begin(), kinds.end(), program.name) - kinds.begin();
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

Order Play::survivors() const {
  Order order;
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    if (endings[*move].kind == Ending::Kind::committed || endings[*move].wrote)
      add_once(order, *move);
  }
  return {order.rbegin(), order.rend()};
}

Player::Player(const Question& question, const Place& place, const Stop& stop)
    : question_(question),
      place_(place),
      session_(place.target, &stop),
      catalog_(open_catalog(session_, place)),
      log_(session_, catalog_, place.log_table),
      sequences_(session_, catalog_, most_transactions),
      stepper_(place.target, session_, most_transactions,
               std::max(least_patience, question.limits.budget), stop) {
  std::vector<int> pids = {session_.backend().pid};
  for (std::size_t i = 0; i < most_transactions; ++i) {
    pids.push_back(stepper_.pid(i));
    actors_.emplace_back(stepper_, i, question.protocol, catalog_, guard_for(place, catalog_));
    stepper_.run(i, session_settings(place));
  }
  if (place.is_throwaway) core_.emplace(pids);
  sequences_.hand_out(stepper_);
  if (const auto source = with_users_checks(question.task.source); !source.checks.empty())
    checker_ = &add_task(source);
  for (const std::string& failure : failed_checks({}))
    false_checks_.push_back(split(failure, '\n').front());
}

const workloads::Task& Player::add_task(const workloads::TaskSource& source) {
  std::set<std::string> defined;
  for (const auto& entry : question_.variables) defined.insert(entry.first);
  return tasks_.emplace_back(source, defined);
}

std::size_t Player::add_program(const workloads::Task& task, std::size_t script) {
  programs_.emplace_back(task, script, catalog_);
  return programs_.size() - 1;
}

void Player::check_time() const {
  if (Clock::now() > deadline_ || plays_ >= most_plays_) throw OutOfTime();
}

engine::Workload& Player::workload_of(const Member& member) {
  const workloads::Task& task = *programs_[member.program].task;
  const std::string level = member.overrides ? plan::isolation_levels()[member.level] : "";
  std::unique_ptr<engine::Workload>& workload = workloads_[{&task, level}];
  if (workload) return *workload;
  plan::Load load;
  load.clients = most_transactions;
  for (std::size_t i = 0; member.overrides && i < task.scripts.size(); ++i) {
    if (workloads::obstacle_to_level(task.scripts[i]).empty())
      load.levels[workloads::script_name(task, i)] = level;
  }
  workload = task.driver.make_workload(task, question_.variables, load, question_.seed);
  return *workload;
}

/// A SET, and a query that is empty unless the script may draw from the server.
std::array<std::string, 2> Player::readying(const Trial& trial, std::size_t connection) const {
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

std::string Player::preamble(const Trial& trial, std::size_t connection) const {
  const auto [setting, query] = readying(trial, connection);
  return query.empty() ? setting : setting + " " + query;
}

void Player::prepare(const Trial& trial, std::size_t connection) {
  const auto [setting, query] = readying(trial, connection);
  if (std::exchange(levels_[connection], setting) != setting) stepper_.run(connection, setting);
  if (const Values none; !query.empty()) {
    stepper_.prepare(connection, query);
    stepper_.run(connection, query, &none);
  }
  const Member& member = trial.members[connection];
  const Program& program = programs_[member.program];
  if (question_.protocol != plan::Protocol::prepared || program.keeps_session_state ||
      !prepared_[connection].insert(member).second) {
    return;
  }
  for (const engine::Statement& statement : workload_of(member).statements()) {
    if (statement.preparable && starts_with(statement.where, program.script().name + ":"))
      stepper_.prepare(connection, statement.sql);
  }
}

/// As DISCARD ALL, which would also lose the connection's blocks of the sequences.
void Player::reset_session(std::size_t connection) {
  stepper_.run(connection,
               "RESET SESSION AUTHORIZATION; RESET ALL; CLOSE ALL; DEALLOCATE ALL; UNLISTEN *; "
               "SELECT pg_advisory_unlock_all(); DISCARD TEMP;" +
                   session_settings(place_));
  levels_[connection].clear();
  prepared_[connection].clear();
  stepper_.forget_prepared(connection);
}

Play Player::play(const Trial& trial, const Schedule& schedule, Stepper::Deadlocks deadlocks) {
  check_time();
  if (++plays_ % 64 == 0 && question_.progress) question_.progress(plays_);
  const bool awaits_server = deadlocks == Stepper::Deadlocks::left_to_server;
  Play play;
  play.endings.resize(trial.size());
  std::deque<FocusedDraws> draws;
  const Unwinder unwinder{actors_};
  for (const std::size_t connection : schedule.priority) {
    prepare(trial, connection);
    try {
      if (awaits_server && can_hasten_deadlocks_)
        stepper_.run(connection, "SET deadlock_timeout = 20");
    } catch (const db::SqlError&) {
      can_hasten_deadlocks_ = false;
    }
    const Member& member = trial.members[connection];
    const Program& program = programs_[member.program];
    draws.emplace_back(trial.focus, trial.picks[connection]);
    if (program.draws_in_sql) draws.back().seed();
    engine::Workload& workload = workload_of(member);
    actors_[connection].start(workload, kind_of(program, workload), draws.back(), play);
  }
  for (const std::size_t connection : schedule.early) {
    if (actors_[connection].begins_early()) run_until_blocked(connection, deadlocks, play);
  }
  make_moves(schedule, deadlocks, play);
  for (const std::size_t connection : schedule.priority) {
    if (awaits_server || programs_[trial.members[connection].program].keeps_session_state)
      reset_session(connection);
  }
  for (const FocusedDraws& each : draws) play.lows.insert(each.lows().begin(), each.lows().end());
  conclude(trial, play);
  return play;
}

void Player::make_moves(const Schedule& schedule, Stepper::Deadlocks deadlocks, Play& play) {
  auto planned = schedule.moves.begin();
  for (bool has_released = false;;) {
    Order able;
    std::copy_if(schedule.priority.begin(), schedule.priority.end(), std::back_inserter(able),
                 [&](std::size_t connection) { return actors_[connection].can_move(); });
    if (!able.empty()) {
      planned = std::find_first_of(planned, schedule.moves.end(), able.begin(), able.end());
      const std::size_t mover = planned != schedule.moves.end() ? *planned++ : able.front();
      play.moves.push_back(mover);
      play.choices.push_back(std::move(able));
      ++play.endings[mover].moves;
      actors_[mover].resume();
      run_until_blocked(mover, deadlocks, play);
      has_released = false;
      continue;
    }
    const auto waiting = std::find_if(actors_.begin(), actors_.end(),
                                      [](const Actor& actor) { return !actor.has_ended(); });
    if (waiting == actors_.end()) return;
    if (std::exchange(has_released, true)) {
      throw RunError(fmt::format("'{}' waits for a lock that no script will release",
                                 one_line(play.steps[waiting->step()].sql, 200)));
    }
    // A script that failed may have left a lock of its session.
    for (std::size_t i = 0; i < actors_.size(); ++i) {
      if (actors_[i].has_ended()) reset_session(i);
    }
    run_until_blocked(0, deadlocks, play);
  }
}

/// Answers are taken in a fixed order, the mover's first.
void Player::run_until_blocked(std::size_t mover, Stepper::Deadlocks deadlocks, Play& play) {
  for (bool answered = true; std::exchange(answered, false);) {
    stepper_.settle(deadlocks);
    for (std::size_t i = 0; i < actors_.size() && !answered; ++i) {
      const std::size_t connection = (mover + i) % actors_.size();
      answered = stepper_.has_answer(connection);
      if (answered) take_answer(connection, play);
    }
  }
  for (std::size_t i = 0; i < actors_.size(); ++i) {
    if (!actors_[i].awaits_answer()) continue;
    std::optional<std::size_t>& holder = play.steps[actors_[i].step()].blocked_by;
    if (!holder) holder = stepper_.blocker_of(i);
  }
}

void Player::take_answer(std::size_t connection, Play& play) {
  Step& step = play.steps[actors_[connection].step()];
  for (std::size_t i = 0; i < actors_.size(); ++i) {
    const Answer& answer = stepper_.peek(i);
    if (!stepper_.has_answer(i) || answer.cycle.size() < 2) continue;
    play.steps[actors_[i].step()].blocked_by = answer.cycle[1];
    if (answer.sqlstate != deadlock_detected || !play.deadlock.empty()) continue;
    for (const std::size_t member : answer.cycle) play.deadlock.push_back(actors_[member].step());
  }
  if (step.blocked_by) step.resumed_after = play.steps.size();
  const auto skips = [&](const auto& part) { return skips_locks(part, catalog_); };
  const auto may_hold_locks = [&](const Actor& other) {
    return &other != &actors_[connection] && !other.has_ended() && other.has_worked();
  };
  if (step.statement != nullptr && std::any_of(actors_.begin(), actors_.end(), may_hold_locks) &&
      std::any_of(step.statement->parts.begin(), step.statement->parts.end(), skips)) {
    // Outside a transaction, only a session's advisory lock is still held.
    const bool others_are_idle =
        std::none_of(play.steps.begin(), play.steps.end(), [&](const Step& other) {
          return other.connection != connection &&
                 (stepper_.in_transaction(other.connection) ||
                  other.sql.find("advisory") != std::string::npos);
        });
    if (!others_are_idle) play.moves_until_skip = play.moves.size();
  }
  actors_[connection].resume();
}

/// Each has its name on its first line.
Strings Player::failed_checks(const results::Counters& counters) {
  Strings failures;
  if (checker_ == nullptr) return failures;
  const workloads::CheckInputs inputs{question_.variables, counters, "", place_.settings};
  for (const results::Check& check :
       workloads::run_checks(place_.session, *checker_, inputs, {place_.protection}).checks) {
    if (!check.ok && !contains(false_checks_, check.name))
      failures.push_back(check.name + "\n" + check.detail);
  }
  return failures;
}

void Player::conclude(const Trial& trial, Play& play) {
  play.changes = log_.take();
  for (auto& entry : play.changes) {
    for (TableChanges::Write& write : entry.second.writes) {
      while (write.connection < trial.size() && stepper_.pid(write.connection) != write.pid)
        ++write.connection;
      if (write.connection == trial.size())
        throw RunError("another session wrote to pgconc's tables");
      play.endings[write.connection].wrote = true;
    }
  }
  results::Counters counters;
  for (std::size_t i = 0; i < trial.size(); ++i) {
    const Ending& ending = play.endings[i];
    if (ending.kind == Ending::Kind::committed) {
      ++counters.committed;
      committed_.insert(trial.members[i].program);
    } else if (ending.kind == Ending::Kind::rolled_back) {
      ++counters.rolled_back;
    } else if (ending.kind != Ending::Kind::absent) {
      ++counters.failed;
      errors_.emplace(trial.members[i].program, play.steps[ending.step].error);
    }
  }
  if (const Strings failures = failed_checks(counters); !failures.empty())
    play.failed_check = replace_all(failures.front(), "\n", ": ");
  log_.undo(play.changes);
}

std::string Player::an_error_of(std::size_t program) const {
  const auto found = errors_.find(program);
  return found == errors_.end() ? "" : found->second;
}

}  // namespace pgconc::explore
