#include "stage.hpp"

#include <fmt/core.h>

#include "../tables/inner_pauses.hpp"

namespace pgconc::explore {
namespace {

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

/// Each script is played dozens of times, so a slower statement could never be searched, and would
/// take the others' time.
Duration patience_for(const SearchLimits& limits, db::Session& session) {
  const std::chrono::milliseconds deadlock_timeout(
      session.query("SELECT setting FROM pg_settings WHERE name = 'deadlock_timeout'").integer());
  return std::max<Duration>(limits.budget / 10, std::chrono::seconds(1)) + deadlock_timeout;
}

}  // namespace

db::Session& make_observer(db::Session& session, const Place& place) {
  ChangeLog::configure(session);
  if (const auto path = place.settings.find("search_path"); path != place.settings.end())
    session.query(applying({*path}));
  return session;
}

Stage::Stage(const Scripts& scripts, const Place& place, const db::Target& target, const Stop& stop)
    : session(target, &stop),
      log(make_observer(session, place), scripts.catalog),
      stepper(target, session, most_transactions, patience_for(scripts.question.limits, session),
              stop),
      scripts_(scripts),
      settings_(session_settings(place)) {
  for (std::size_t i = 0; i < most_transactions; ++i) {
    actors.emplace_back(stepper, session, i, scripts.question.protocol, scripts.catalog,
                        [this, i](Play& play) { run_until_blocked(i, play); });
    stepper.run(i, settings_);
  }
  scripts.sequences.hand_out(stepper);
}

void Stage::provide_index(const Trial& trial) {
  UniqueKey wanted;
  for (std::size_t i = 0; i < trial.size() && wanted.table.empty(); ++i)
    wanted = scripts_.operation(trial, i).index;
  if (wanted.key() == index_.key()) return;
  if (!index_.table.empty())
    session.query(fmt::format("ALTER TABLE {} DROP CONSTRAINT pgconc_fix", index_.table));
  index_ = wanted;
  if (index_.table.empty()) return;
  session.query(fmt::format("ALTER TABLE {} ADD CONSTRAINT pgconc_fix UNIQUE ({})", index_.table,
                            index_.columns));
}

void Stage::reset_session(std::size_t connection) {
  stepper.run(connection,
              "RESET SESSION AUTHORIZATION; RESET ALL; CLOSE ALL; DEALLOCATE ALL; UNLISTEN *; "
              "SELECT pg_advisory_unlock_all(); DISCARD TEMP;" +
                  settings_);
  levels[connection].clear();
  prepared[connection].clear();
  stepper.forget_prepared(connection);
}

void Stage::make_moves(const Schedule& schedule, Deadlocks deadlocks, Play& play) {
  deadlocks_ = deadlocks;
  if (schedule.inside) close_gate(session);
  for (const std::size_t connection : schedule.early) actors[connection].begin_early();
  std::vector<Participant*> participants;
  for (Actor& actor : actors) participants.push_back(&actor);
  std::optional<std::size_t> released_after;
  follow(schedule, participants, play, [&] {
    const auto waiting = std::find_if(actors.begin(), actors.end(),
                                      [](const Actor& actor) { return !actor.has_ended(); });
    if (waiting == actors.end()) return false;
    if (std::exchange(released_after, play.moves.size()) == play.moves.size())
      throw LineFailure(waiting - actors.begin(), "it waits for a lock that no script releases");
    // A script that failed may have left a lock of its session.
    for (std::size_t i = 0; i < actors.size(); ++i) {
      if (actors[i].has_ended()) reset_session(i);
    }
    run_until_blocked(0, play);
    return true;
  });
  if (!schedule.inside) return;
  open_gate(session);
  stepper.run(schedule.inside->connection, counting_stops(0));
}

/// Answers are taken in a fixed order, the mover's first.
void Stage::run_until_blocked(std::size_t mover, Play& play) {
  for (bool answered = true; std::exchange(answered, false);) {
    stepper.settle(deadlocks_);
    for (std::size_t i = 0; i < actors.size() && !answered; ++i) {
      const std::size_t connection = (mover + i) % actors.size();
      answered = stepper.has_answer(connection);
      if (answered) take_answer(connection, play);
    }
  }
  for (std::size_t i = 0; i < actors.size(); ++i) {
    if (!actors[i].awaits_answer()) continue;
    std::optional<std::size_t>& holder = play.steps[actors[i].step()].blocked_by;
    if (!holder) holder = stepper.blocker_of(i);
    play.steps[actors[i].step()].is_paused_inside |= stepper.is_at_gate(i);
  }
}

/// Where two upgrade their locks on one table, the server sees the deadlock before anyone waits.
void Stage::note_deadlock(std::size_t victim, Play& play) {
  for (std::size_t i = 0; i < actors.size() && play.deadlock.empty(); ++i) {
    if (i == victim || !actors[i].awaits_answer()) continue;
    const std::optional<std::size_t> holder = play.steps[actors[i].step()].blocked_by;
    if (holder.value_or(victim) != victim) continue;
    play.steps[actors[victim].step()].blocked_by = i;
    play.deadlock = {actors[victim].step(), actors[i].step()};
  }
}

void Stage::take_answer(std::size_t connection, Play& play) {
  Step& step = play.steps[actors[connection].step()];
  for (std::size_t i = 0; i < actors.size(); ++i) {
    const Answer& answer = stepper.peek(i);
    if (!stepper.has_answer(i) || answer.cycle.size() < 2) continue;
    play.steps[actors[i].step()].blocked_by = answer.cycle[1];
    if (answer.sqlstate != sqlstate::deadlock_detected || !play.deadlock.empty()) continue;
    for (const std::size_t member : answer.cycle) play.deadlock.push_back(actors[member].step());
  }
  if (stepper.peek(connection).sqlstate == sqlstate::deadlock_detected)
    note_deadlock(connection, play);
  if (step.blocked_by || step.is_paused_inside) step.resumed_after = play.steps.size();
  const auto may_hold_locks = [&](const Actor& other) {
    return &other != &actors[connection] && !other.has_ended() && other.has_worked();
  };
  if (step.statement != nullptr && any_of(actors, may_hold_locks) && step.statement->skips_locks) {
    // Outside a transaction, only a session's advisory lock is still held.
    const bool others_are_idle = none_of(play.steps, [&](const Step& other) {
      return other.connection != connection && (stepper.in_transaction(other.connection) ||
                                                other.sql.find("advisory") != std::string::npos);
    });
    if (!others_are_idle) play.moves_until_skip = play.moves.size();
  }
  actors[connection].resume();
}

}  // namespace pgconc::explore
