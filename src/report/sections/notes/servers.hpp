#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::report {

/// "run 1 was on a; runs 2 to 4 were on b". Empty if all were on the server that its target names.
std::string describe_servers(const results::Results& results, const results::Cell& cell);

}  // namespace pgconc::report
