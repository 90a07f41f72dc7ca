#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// The processes of a job under an MPI launcher. Without one, these give nothing.
namespace pgconc::report {

/// "4 load processes: 2 on load-1, 2 on load-2"
std::vector<HeaderLine> rank_lines(const Cells& cells);

}  // namespace pgconc::report
