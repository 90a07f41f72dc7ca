#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// Appends a section each for the tuning, the baseline, the precision and the requirements, if
/// asked for.
void add_assessment(Document& document, const Matrix& matrix);

}  // namespace pgconc::report
