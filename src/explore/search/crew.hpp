#pragma once

#include "judge.hpp"

namespace pgconc::explore {

/// Runs the jobs of a search on several players at once. Each job of a batch sees only what earlier
/// batches have taught, and jobs count in their order. So with a limit on plays, what comes of them
/// does not depend on the number of players.
class Crew {
 public:
  /// It may run on any thread, and more than once. So it starts afresh, and writes only to a place
  /// of its own. It returns false if no later job is needed.
  using Job = std::function<bool(std::size_t number, Judge& judge)>;

  /// All must outlive it. The first player plays on the calling thread. The others join in once the
  /// search has taken `patience`, since each has to copy the database first.
  Crew(Mix& of, std::vector<Player*> players, Duration patience = {})
      : mix(of), players_(std::move(players)), reinforced_from_(Clock::now() + patience) {}

  /// The limit on plays is for the whole search.
  void end_at(const Allowance& allowance) { allowance_ = allowance; }
  void check_time() const;

  /// Runs so many jobs, and then calls `keep` for each that counts, finished or not. An operation
  /// that cannot be played ends its job, and gets an obstacle. At the end it throws what else has
  /// ended a job.
  void run(std::size_t count, const Job& job, const std::function<void(std::size_t)>& keep);

  const Experience& experience() const { return experience_; }
  std::int64_t plays() const { return plays_; }

  Mix& mix;
  /// Told between jobs, on the calling thread, of the plays so far.
  std::function<void(std::int64_t)> progress;

 private:
  struct Report;

  Report attempt(const Job& job, std::size_t number, Player& player, std::int64_t plays) const;
  void share_out(const Job& job, std::vector<Report>& reports);

  std::vector<Player*> players_;  ///< null for one that could not get ready
  TimePoint reinforced_from_;
  Allowance allowance_;
  std::int64_t plays_ = 0;
  Experience experience_;
};

}  // namespace pgconc::explore
