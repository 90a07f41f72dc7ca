#pragma once

#include <deque>

#include "pgconc/base/clock.hpp"
#include "pgconc/results/observation.hpp"

namespace pgconc::observe {

/// One look at the backends.
struct Poll {
  Duration offset{};  ///< from the start of the period
  results::Waits waits;
  std::int64_t idle_in_transaction = 0;
};

/// Adds polls up in bounded memory, however long they go on.
class PollTotals {
 public:
  /// `step` is the timeline's, or zero for none. It doubles whenever the timeline gets too long.
  explicit PollTotals(Duration step = {}) : step_(step) {}

  void add(Poll poll);

  /// Polls that `thin` can still take back.
  std::size_t recent() const { return recent_.size(); }

  /// Drops every other recent poll. A sampler that halves its pace calls this, or else the start
  /// of a run would weigh more than the rest.
  void thin();

  /// Leaves out polls later than `length`, since a run by count ends unannounced.
  void finish(Duration length, results::Observation& observation, results::Timeline& timeline);

  static constexpr std::size_t most_recent = 64;

 private:
  void count(const Poll& poll);
  void widen_steps();

  Duration step_;
  std::deque<Poll> recent_;
  results::Observation total_;
  std::map<std::int64_t, results::WaitInterval> intervals_;  ///< by their number
};

}  // namespace pgconc::observe
