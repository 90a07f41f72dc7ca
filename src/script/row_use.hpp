#pragma once

#include "pgconc/script/statement.hpp"

namespace pgconc::script {

/// Needs the statement's `role` and `writes`.
RowUse row_use_of(const Statement& statement);

}  // namespace pgconc::script
