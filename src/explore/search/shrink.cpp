#include "shrink.hpp"

#include "schedules.hpp"

namespace pgconc::explore {
namespace {

class Shrinker {
 public:
  Shrinker(Race race, Judge& judge) : best_(std::move(race)), judge_(judge) {}

  Race run() {
    for (std::size_t i = 0; i < best_.trial.size() && best_.trial.size() > 2;)
      i = does_without(i) ? 0 : i + 1;
    if (switches_in(best_.play.moves) > best_.trial.size()) try_splits(Trial(best_.trial));
    while (switches_in(best_.play.moves) > best_.trial.size() && joins_two_turns()) {
    }
    return std::move(best_);
  }

 private:
  bool improves(const Trial& trial, const Schedule& schedule) {
    const Play play = judge_.play(trial, schedule);
    if (trial.size() == best_.trial.size() &&
        switches_in(play.moves) >= switches_in(best_.play.moves)) {
      return false;
    }
    for (const Race& suspect : judge_.suspect(trial, play)) {
      const bool may_differ = trial.size() < best_.trial.size() &&
                              suspect.kind == Race::Kind::anomaly &&
                              suspect.causes.front().harm() == best_.causes.front().harm();
      if (suspect.kind != best_.kind ||
          (!may_differ && !suspect.has_cause(best_.causes.front().key))) {
        continue;
      }
      std::optional<Race> confirmed = judge_.confirm(suspect);
      if (!confirmed) continue;
      best_ = std::move(*confirmed);
      return true;
    }
    return false;
  }

  bool try_splits(const Trial& trial) {
    bool improved = false;
    play_splits(trial, judge_, Pauses::all, [&](const Schedule& schedule) {
      improved = improves(trial, schedule);
      return improved ? std::nullopt : std::optional<Play>(std::in_place);
    });
    return improved;
  }

  bool does_without(std::size_t connection) {
    Trial trial = best_.trial;
    trial.members.erase(trial.members.begin() + static_cast<std::ptrdiff_t>(connection));
    trial.picks.erase(trial.picks.begin() + static_cast<std::ptrdiff_t>(connection));
    Schedule schedule{{}, best_.play.replay().priority};
    schedule.priority.pop_back();
    for (const std::size_t mover : best_.play.moves) {
      if (mover != connection) schedule.moves.push_back(mover > connection ? mover - 1 : mover);
    }
    return try_splits(trial) || improves(trial, schedule);
  }

  /// Swaps two turns that follow each other, which joins one of them to an earlier or later one.
  bool joins_two_turns() {
    const Order moves = best_.play.moves;
    std::vector<std::ptrdiff_t> starts;
    for (std::size_t i = 0; i <= moves.size(); ++i) {
      if (i == 0 || i == moves.size() || moves[i] != moves[i - 1])
        starts.push_back(static_cast<std::ptrdiff_t>(i));
    }
    for (std::size_t turn = 0; turn + 2 < starts.size(); ++turn) {
      Schedule schedule = best_.play.replay();
      const auto first = schedule.moves.begin();
      std::rotate(first + starts[turn], first + starts[turn + 1], first + starts[turn + 2]);
      if (switches_in(schedule.moves) < switches_in(moves) &&
          improves(Trial(best_.trial), schedule))
        return true;
    }
    return false;
  }

  Race best_;
  Judge& judge_;
};

}  // namespace

Race shrunk(Race race, Judge& judge) {
  return Shrinker(std::move(race), judge).run();
}

}  // namespace pgconc::explore
