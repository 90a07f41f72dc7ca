#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

enum class Detail {
  brief,  ///< of a sweep over many tasks, gives a mix's scripts at the last value only
  full,
};

/// For each task, the scripts of its mix and the statements that were timed.
std::vector<Table> script_tables(const Matrix& matrix, Detail detail);

/// If it has to be shortened, it keeps the statement's table.
Field part_name_field(const results::Part& part);

}  // namespace pgconc::report
