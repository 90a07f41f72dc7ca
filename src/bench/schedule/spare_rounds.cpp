#include "rounds.hpp"

namespace pgconc::bench {
namespace {

class SpareRounds final : public Strategy {
 public:
  explicit SpareRounds(SpareTime spare) : spare_(std::move(spare)) {}

  bool run(Job& job, const std::vector<std::size_t>& cells, Rounds& rounds,
           results::Results& results) const override {
    // Each stage of a job has its share of the time.
    const auto is_later = [](const results::Cell& cell) {
      return cell.status == results::Status::pending;
    };
    const auto waiting = std::max<std::ptrdiff_t>(count_if(results.cells, is_later), 1);
    const TimePoint end = Clock::now() + (spare_.end - Clock::now()) *
                                             std::min<std::ptrdiff_t>(cells.size(), waiting) /
                                             waiting;
    if (!rounds.run(cells, job.options.repetitions)) return false;
    for (;;) {
      const std::vector<std::size_t> chosen = choose(cells, rounds, results, end - Clock::now());
      if (chosen.empty()) return true;
      if (!rounds.run(chosen, 1)) return false;
    }
  }

 private:
  /// Cells that run together, and what that takes.
  struct Team {
    std::vector<std::size_t> cells;
    Duration round{};
    std::int64_t rounds = 0;
  };

  /// The cells of the next round. If the time is too short for all, those come first that need the
  /// least of it.
  std::vector<std::size_t> choose(const std::vector<std::size_t>& cells, const Rounds& rounds,
                                  results::Results& results, Duration left) const {
    std::vector<Team> teams;
    for (const std::size_t index : cells) {
      if (!rounds.may_repeat(index)) continue;
      if (teams.empty() || !spare_.keeps_in_step) teams.emplace_back();
      teams.back().cells.push_back(index);
      teams.back().round += rounds.time_of_run(index);
    }
    for (Team& team : teams) {
      if (team.round > left) continue;
      for (const std::size_t index : team.cells) {
        results::allow_for_stopping(results.cells[index]);
        team.rounds = std::max(team.rounds, spare_.runs_lacking(results.cells[index]));
      }
    }
    sort_by(teams, [](const Team& team) { return team.round * team.rounds; });
    std::vector<std::size_t> chosen;
    for (const Team& team : teams) {
      if (team.rounds == 0 || team.round > left) continue;
      results::add(chosen, team.cells);
      left -= team.round * team.rounds;
    }
    return chosen;
  }

  SpareTime spare_;
};

}  // namespace

std::unique_ptr<Strategy> make_spare_rounds(SpareTime spare) {
  return std::make_unique<SpareRounds>(std::move(spare));
}

}  // namespace pgconc::bench
