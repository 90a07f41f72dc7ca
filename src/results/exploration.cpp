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
  const auto is_undecided = [](const ExploredLevel& level) {
    return level.counter_examples.empty();
  };
  if (std::all_of(levels.begin(), levels.end(), is_undecided)) choices.clear();
}

}  // namespace pgconc::results
