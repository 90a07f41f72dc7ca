#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::bench {

/// This machine and this moment. The caller adds the command, the seed and the repetitions.
results::Environment describe_environment();

/// The cores that this process may use.
int available_cores();

}  // namespace pgconc::bench
