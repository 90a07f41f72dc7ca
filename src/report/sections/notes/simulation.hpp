#pragma once

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// A line for each simulated network and disk: what was asked for, and what was measured.
std::vector<HeaderLine> simulation_lines(const Cells& cells);

}  // namespace pgconc::report
