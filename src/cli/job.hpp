#pragma once

#include "pgconc/bench/bench.hpp"
#include "settings.hpp"

namespace pgconc::cli {

/// Reads and checks everything that a benchmark needs, without a server. Throws `UsageError`.
bench::Job make_job(const Request& request);

}  // namespace pgconc::cli
