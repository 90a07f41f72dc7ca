#include "shrink.hpp"

#include "plain_names.hpp"
#include "schedules.hpp"

namespace pgconc::explore {
namespace {

std::size_t switches_in(const Order& moves) {
  std::size_t switches = 0;
  for (std::size_t i = 1; i < moves.size(); ++i) switches += moves[i] != moves[i - 1] ? 1 : 0;
  return switches;
}

class Shrinker {
 public:
  Shrinker(Race finding, Player& player, Judge& judge)
      : best_(std::move(finding)), player_(player), judge_(judge) {}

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
    const Play play = player_.play(trial, schedule);
    if (trial.size() == best_.trial.size() &&
        switches_in(play.moves) >= switches_in(best_.play.moves)) {
      return false;
    }
    for (const Race& suspect : judge_.suspect(trial, play)) {
      const bool may_differ =
          suspect.kind == Race::Kind::anomaly && trial.size() < best_.trial.size();
      if (suspect.kind != best_.kind ||
          (!may_differ && signature_of(suspect, player_) != signature_of(best_, player_))) {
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
    play_splits(trial, player_, judge_, [&](const Schedule& schedule) {
      improved = improves(trial, schedule);
      return improved ? std::nullopt : std::optional<Play>(std::in_place);
    });
    return improved;
  }

  bool does_without(std::size_t connection) {
    Trial trial = best_.trial;
    trial.members.erase(trial.members.begin() + static_cast<std::ptrdiff_t>(connection));
    trial.picks.erase(trial.picks.begin() + static_cast<std::ptrdiff_t>(connection));
    Schedule schedule{{}, schedule_of(best_.play).priority};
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
      Schedule schedule = schedule_of(best_.play);
      const auto first = schedule.moves.begin();
      std::rotate(first + starts[turn], first + starts[turn + 1], first + starts[turn + 2]);
      if (switches_in(schedule.moves) < switches_in(moves) &&
          improves(Trial(best_.trial), schedule))
        return true;
    }
    return false;
  }

  Race best_;
  Player& player_;
  Judge& judge_;
};

}  // namespace

Race shrunk(Race finding, Player& player, Judge& judge) {
  return Shrinker(std::move(finding), player, judge).run();
}

std::set<std::string> signature_of(const Race& finding, const Player& player) {
  std::set<std::string> signature;
  const auto add = [&](std::size_t index) {
    const Step& step = finding.play.steps[index];
    signature.insert(step.statement != nullptr ? step.statement->location.text() : step.sql);
  };
  if (finding.kind == Race::Kind::deadlock) {
    std::for_each(finding.play.deadlock.begin(), finding.play.deadlock.end(), add);
  } else if (finding.kind == Race::Kind::error) {
    add(finding.step);
    signature.insert(finding.play.steps[finding.step].sqlstate);
  } else {
    // Which of its reads is the first to differ depends on the pause, and makes no other anomaly.
    signature.insert(plain_name_of(finding, player.catalog()));
    signature.merge(tables_at_fault(finding, player.catalog()));
  }
  return signature;
}

}  // namespace pgconc::explore
