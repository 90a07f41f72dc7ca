#pragma once

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// How to read the tables.
std::vector<Note> legend(const Matrix& matrix);

}  // namespace pgconc::report
