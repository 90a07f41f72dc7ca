#include "stage.hpp"

#include <fmt/core.h>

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

/// Tables get the names that the scripts know them by.
Catalog open_catalog(db::Session& session, const Place& place) {
  ChangeLog::configure(session);
  if (const auto path = place.settings.find("search_path"); path != place.settings.end())
    session.query(applying({*path}));
  return read_catalog(session);
}

/// Each script is played dozens of times, so a slower statement could never be searched, and would
/// take the others' time.
Duration patience_for(const SearchLimits& limits, db::Session& session) {
  const std::chrono::milliseconds deadlock_timeout(
      session.query("SELECT setting FROM pg_settings WHERE name = 'deadlock_timeout'").integer());
  return std::max<Duration>(limits.budget / 10, std::chrono::seconds(1)) + deadlock_timeout;
}

}  // namespace

Stage::Stage(const Question& question, const Place& place, const Stop& stop)
    : session(place.target, &stop),
      catalog(open_catalog(session, place)),
      log(session, catalog),
      stepper(place.target, session, most_transactions, patience_for(question.limits, session),
              stop),
      settings_(session_settings(place)) {
  std::vector<int> pids = {session.backend().pid};
  for (std::size_t i = 0; i < most_transactions; ++i) {
    pids.push_back(stepper.pid(i));
    actors.emplace_back(stepper, i, question.protocol, catalog,
                        [this, i](Play& play) { run_until_blocked(i, play); });
    stepper.run(i, settings_);
  }
  if (place.is_throwaway) core_.emplace(pids);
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
  if (step.blocked_by) step.resumed_after = play.steps.size();
  const auto may_hold_locks = [&](const Actor& other) {
    return &other != &actors[connection] && !other.has_ended() && other.has_worked();
  };
  if (step.statement != nullptr && std::any_of(actors.begin(), actors.end(), may_hold_locks) &&
      step.statement->skips_locks) {
    // Outside a transaction, only a session's advisory lock is still held.
    const bool others_are_idle =
        std::none_of(play.steps.begin(), play.steps.end(), [&](const Step& other) {
          return other.connection != connection &&
                 (stepper.in_transaction(other.connection) ||
                  other.sql.find("advisory") != std::string::npos);
        });
    if (!others_are_idle) play.moves_until_skip = play.moves.size();
  }
  actors[connection].resume();
}

}  // namespace pgconc::explore
