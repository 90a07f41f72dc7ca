#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// Tables for programs and pivot tables: one value to a field, headed like the JSON's keys.
namespace pgconc::report {

Table tidy_cells(const Matrix& matrix);
Table tidy_runs(const Matrix& matrix);

}  // namespace pgconc::report
