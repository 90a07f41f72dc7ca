#pragma once

#include "pgconc/sql/statement.hpp"

/// What the statements of a migration mean for locks.
namespace pgconc::sql {

/// A sentence on how to make the same change with weaker or shorter locks; empty if none is known.
/// `before` are the statements that ran earlier.
std::string safer_form(const Statement& statement, bool rewrote_table,
                       const std::vector<Statement>& before);

/// Whether it does the same between a BEGIN and a COMMIT of its own as it does alone.
bool may_be_wrapped(const Statement& statement);

}  // namespace pgconc::sql
