#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::report {

/// A sentence for each thing about the cell's runs that has no column of its own.
Strings remarks_on(const results::Results& results, const results::Cell& cell);

}  // namespace pgconc::report
