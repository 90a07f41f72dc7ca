#pragma once

#include "venue.hpp"

namespace pgconc::bench {

/// Gives cells their runs, and records what comes of them.
class Rounds {
 public:
  /// All of these must outlive it. Cells may be added to `job` and `results` between calls.
  Rounds(const Job& job, std::deque<Venue>& venues, const Stop& stop, Listener& listener,
         results::Results& results)
      : job_(job), venues_(venues), stop_(stop), listener_(listener), results_(results) {}

  /// Gives each of `cells` at least `runs` more, one in each round, so that drift hits all alike.
  /// False if it was cut short.
  bool run(const std::vector<std::size_t>& cells, std::int64_t runs);

  Venue& venue_of(const plan::Conditions& conditions) const;

 private:
  bool wants_run(const results::Cell& cell, std::int64_t goal) const;
  bool run_once(std::size_t index, std::int64_t goal);

  const Job& job_;
  std::deque<Venue>& venues_;
  const Stop& stop_;
  Listener& listener_;
  results::Results& results_;
};

}  // namespace pgconc::bench
