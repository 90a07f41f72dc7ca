#pragma once

#include "../search/search.hpp"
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

/// One sentence.
std::string summary_of(const Trouble& trouble, const Mix& mix);

/// Adds the levels, which have those names, with the findings and what was played. `complete` gets
/// each finding.
void add_findings(const Strings& names, const std::vector<Assignment>& levels, const Crew& crew,
                  const Search& search, results::Exploration& exploration,
                  const std::function<void(const Trouble&, results::RaceFinding&)>& complete);

}  // namespace pgconc::explore
