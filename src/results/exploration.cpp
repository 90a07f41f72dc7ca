#include "pgconc/results/exploration.hpp"

namespace pgconc::results {

std::string ExploredLevel::verdict() const {
  return !counter_examples.empty() ? "anomaly" : has_gaps ? "undecided" : "none_found";
}

void Exploration::add_untested(Untested gap) {
  untested.push_back(std::move(gap));
  for (ExploredLevel& level : levels) level.has_gaps = true;
  lowest.reset();
  // With an anomaly, a choice still shows how to remove it.
  if (all_of(levels, [](auto& level) { return level.counter_examples.empty(); })) choices.clear();
}

}  // namespace pgconc::results
