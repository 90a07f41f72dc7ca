#pragma once

#include "pgconc/sql/statement.hpp"

namespace pgconc::sql {

/// Needs the statement's `role` and `writes`.
RowUse row_use_of(const Statement& statement);

}  // namespace pgconc::sql
