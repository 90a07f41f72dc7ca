#include "lowest.hpp"

namespace pgconc::explore {
namespace {

/// Backtracking can take for ever on a large mix.
constexpr int most_steps = 20'000;

}  // namespace

std::optional<Assignment> cheapest_unrefuted(const LevelOptions& options, const Search& search) {
  Assignment assignment;
  Order next(options.size());
  for (int steps = 0; steps < most_steps; ++steps) {
    const std::size_t script = assignment.size();
    if (script == options.size()) return assignment;
    if (next[script] < options[script].size()) {
      assignment.push_back(options[script][next[script]++]);
      if (search.has_anomaly(assignment)) assignment.pop_back();
      continue;
    }
    if (script == 0) return std::nullopt;
    next[script] = 0;
    assignment.pop_back();
  }
  // Then each is lowered in turn from the top, which may miss a cheaper mix.
  assignment.clear();
  for (const Members& members : options) assignment.push_back(members.back());
  if (search.has_anomaly(assignment)) return std::nullopt;
  for (std::size_t script = 0; script < options.size(); ++script) {
    for (const Member& member : options[script]) {
      assignment[script] = member;
      if (!search.has_anomaly(assignment)) break;
    }
  }
  return assignment;
}

std::optional<Assignment> lowest_verified(const LevelOptions& options, Search& search,
                                          std::size_t passes) {
  for (;;) {
    std::optional<Assignment> candidate = cheapest_unrefuted(options, search);
    if (!candidate || search.verify(*candidate, passes)) return candidate;
  }
}

}  // namespace pgconc::explore
