#pragma once

#include "pgconc/bench/bench.hpp"
#include "pgconc/workloads/anomalies.hpp"

namespace pgconc::bench {

/// Plays each scenario at each of `levels`, and fills `results.anomalies`. Of `options` it reads
/// those about the schema.
///
/// Throws `RunError` only before the first scenario. A later failure, or a stop, ends the work and
/// is recorded in `results`, which keep every verdict reached.
void probe_anomalies(const std::vector<workloads::Scenario>& scenarios, const Strings& levels,
                     const Options& options, site::ServerUnderTest& server, const Stop& stop,
                     results::Results& results);

}  // namespace pgconc::bench
