#pragma once

#include <vector>

#include "pgconc/plan/plan.hpp"

namespace pgconc::bench::ranks {

/// The shares of the first ranks, which add up to `total`. A share needs a thread, a client and a
/// connection, so there may be fewer than `ranks`.
///
/// Clients and arrivals go with connections. Were 800 clients on 10 connections cut
/// into equal thirds, the rank with four connections would finish early, and the run would end on
/// six.
std::vector<plan::Load> divide(const plan::Load& total, std::int64_t ranks);

}  // namespace pgconc::bench::ranks
