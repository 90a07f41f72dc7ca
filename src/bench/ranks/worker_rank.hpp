#pragma once

#include "rank_group.hpp"

namespace pgconc::bench::ranks {

/// The life of every rank but 0, until it is dismissed. A failure of its work goes to rank 0 as an
/// answer; only one of the channel is thrown.
void follow(RankGroup& group, const Stop& stop);

}  // namespace pgconc::bench::ranks
