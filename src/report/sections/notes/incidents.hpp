#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::report {

/// A sentence for each kind of incident in the cell that has no column of its own.
Strings describe_incidents(const results::Cell& cell);

}  // namespace pgconc::report
