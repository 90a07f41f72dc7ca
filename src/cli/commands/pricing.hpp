#pragma once

#include "../options/request.hpp"
#include "pgconc/bench/bench.hpp"

namespace pgconc::cli {

/// Gives each exploration the command that benchmarks its choices side by side. Where options alone
/// cannot say that, it writes a config file and any fixed scripts into pgconc's state folder.
void add_pricing_commands(const Request& request, const bench::Job& job, results::Results& results);

}  // namespace pgconc::cli
