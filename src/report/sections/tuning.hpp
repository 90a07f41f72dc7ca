#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// What each search of `--tune` found.
Section tuning_section(const Matrix& matrix);

}  // namespace pgconc::report
