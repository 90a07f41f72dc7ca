#pragma once

#include "../search/search.hpp"
#include "../server/scripts.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// All the races with one cause.
struct Trouble {
  Cause cause;
  /// By the position of the level. Those with the fewest transactions come first.
  std::map<std::size_t, std::vector<const Race*>> races;
  /// Of the races with the fewest transactions. A larger one only adds bystanders.
  Programs programs;
};

/// The most harmful first.
std::vector<Trouble> troubles_in(const std::vector<Assignment>& levels, const Search& search);

/// Adds the finding, and a few of its races to each level's counter-examples.
results::RaceFinding& add_finding(const Trouble& trouble, const std::vector<Assignment>& levels,
                                  const Scripts& scripts, const Search& search,
                                  std::map<std::pair<std::size_t, const Race*>, std::size_t>& shown,
                                  results::Exploration& exploration);

}  // namespace pgconc::explore
