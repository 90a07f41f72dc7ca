#pragma once

#include "matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// The header: the targets, the load in words, and what is out of the ordinary in every cell.
std::vector<Fact> header_facts(const Matrix& matrix);

/// The settings that every cell has, which the header shows.
results::Settings shared_settings(const Cells& cells);

}  // namespace pgconc::report
