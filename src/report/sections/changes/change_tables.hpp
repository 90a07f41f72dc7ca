#pragma once

#include "../../model/changes.hpp"

namespace pgconc::report {

/// What heads the columns of the two sides, as "old" and "new".
struct Sides {
  std::string reference;
  std::string subject;
};

/// For each level a table of both sides' throughput and p99, with each change in words; then the
/// notes that explain them. `with_statistics` adds each ratio, its interval, and what it detects.
std::vector<Block> change_blocks(const Matches& matches, const Strings& axes, const Sides& sides,
                                 bool with_statistics);

/// Both sides' deciding figure, the worst change first. Nothing if there is none to draw.
std::vector<Chart> change_charts(Matches matches, const Strings& axes, const Sides& sides);

/// "1 cell faster, 2 cells slower, 33 cells with no clear change"
std::string count_verdicts(const Matches& matches);

}  // namespace pgconc::report
