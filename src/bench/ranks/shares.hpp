#pragma once

#include <vector>

#include "pgconc/plan/plan.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::bench::ranks {

/// The shares of the first ranks, which add up to `total`. A share needs a thread, a client and a
/// connection, so there may be fewer than `ranks`.
///
/// Clients and arrivals go with connections. Were 800 clients on 10 connections cut
/// into equal thirds, the rank with four connections would finish early, and the run would end on
/// six.
std::vector<plan::Load> divide(const plan::Load& total, std::int64_t ranks);

/// The one run that the ranks' shares make, given at least one. Counters and histograms are added,
/// and every percentile is worked out anew. Times count from each rank's own launch, which the
/// barrier made the same moment. What only rank 0 knows is kept from the first.
results::Measurement merge(const std::vector<results::Measurement>& shares);

}  // namespace pgconc::bench::ranks
