#pragma once

#include <optional>

#include "pgconc/base/text.hpp"
#include "pgconc/sql/statement.hpp"

namespace pgconc::engine {

/// The language and the body of each procedure of this name, in any schema.
using ProcedureLookup =
    std::function<std::vector<std::pair<std::string, std::string>>(const std::string& name)>;

/// Where a CALL or a DO may commit, by the source of all that it could run. The server does not
/// say whether one that failed had committed. What cannot be read may commit anywhere.
sql::Commits commits_of(const sql::Statement& call, const ProcedureLookup& lookup);

}  // namespace pgconc::engine
