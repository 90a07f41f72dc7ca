#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::bench::ranks {

/// The one run that the ranks' shares make, given at least one. Counters and histograms are added,
/// and every percentile is worked out anew. Times count from each rank's own launch, which the
/// barrier made the same moment. What only rank 0 knows is kept from the first.
results::Measurement merge(const std::vector<results::Measurement>& shares);

}  // namespace pgconc::bench::ranks
