#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// A line for each server.
std::vector<HeaderLine> target_lines(const results::Results& results);

/// The header: the targets, the load in words, and what is out of the ordinary in every cell.
std::vector<HeaderLine> header_lines(const Matrix& matrix);

/// The settings that every cell has, which the header shows.
results::Settings shared_settings(const Cells& cells);

}  // namespace pgconc::report
