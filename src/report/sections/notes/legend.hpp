#pragma once

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// How to read the tables.
std::vector<Note> legend(const Matrix& matrix);

/// Whether the figures can be trusted: the results' own notes, missing cells, and the checks.
std::vector<Note> conclusions(const Matrix& matrix);

}  // namespace pgconc::report
