#pragma once

#include "../server/prepared_server.hpp"

namespace pgconc::bench {

/// Gives cells their runs, and records what comes of them.
class Rounds {
 public:
  /// All of these must outlive it. Cells may be added to `job` and `results` between calls.
  Rounds(const Job& job, std::deque<PreparedServer>& prepared_servers, const Stop& stop,
         Listener& listener, results::Results& results)
      : job_(job),
        servers_(prepared_servers),
        stop_(stop),
        listener_(listener),
        results_(results) {}

  /// Gives each of `cells` at least `runs` more, one in each round, so that drift hits all alike.
  /// Each round has an order of its own. False if it was cut short, or no server of theirs is left.
  bool run(const std::vector<std::size_t>& cells, std::int64_t runs);

  /// Before the large tables are replaced or dropped: makes their final checks, and adds them to
  /// each cell that has run on them. False if the rounds before were not `finished`, or this is
  /// not.
  bool check_large_tables(bool finished);

  PreparedServer& server_of(const plan::Conditions& conditions) const;

  /// Whether a run that nobody asked for could succeed, and would change nothing of the user's.
  bool may_repeat(std::size_t index) const;
  /// Of the cell's latest, with its set-up and checks.
  Duration time_of_run(std::size_t index) const { return times_.at(index); }

 private:
  bool wants_run(const results::Cell& cell, std::int64_t goal) const;
  bool run_once(std::size_t index, std::int64_t goal);
  void play_alone(std::size_t index, const db::Target& target);

  const Job& job_;
  std::deque<PreparedServer>& servers_;
  const Stop& stop_;
  Listener& listener_;
  results::Results& results_;
  std::int64_t round_ = 0;           ///< counts through the job, so that no two calls share one
  std::set<std::size_t> unchecked_;  ///< cells that have run since their task's final checks
  std::set<std::size_t> explained_;  ///< cells whose conflicts have been looked into
  std::set<std::size_t> writing_;    ///< cells that may write to the user's tables
  std::map<std::size_t, Duration> times_;
};

/// `cells` in the order in which they run in a round, so that none always inherits the vacuum and
/// checkpoints of the same other. It depends on the job's seed and the round alone. Cells that
/// share something which is slow to switch stay together.
std::vector<std::size_t> run_order(const Job& job, std::vector<std::size_t> cells,
                                   std::int64_t round);

}  // namespace pgconc::bench
