#pragma once

#include "pgconc/engine/connection.hpp"
#include "pgconc/sql/parameters.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::engine {

/// What to add to an error that a statement with parameters raised; empty for nothing. A variable
/// may stand where SQL allows no parameter, or leave a type open. pgbench hides that by defaulting
/// to the simple protocol.
inline std::string_view protocol_hint(const WorkloadStatement& statement,
                                      std::string_view sqlstate) {
  constexpr std::string_view causes[] = {
      sqlstate::syntax_error,        sqlstate::ambiguous_function, sqlstate::indeterminate_datatype,
      sqlstate::undefined_parameter, sqlstate::undefined_function, sqlstate::datatype_mismatch,
      sqlstate::protocol_violation};
  const bool is_refused =
      starts_with(sqlstate, sqlstate::classes::syntax_error_or_access_rule_violation) ||
      sqlstate == sqlstate::protocol_violation;
  if (is_refused && statement.needs_pasting) {
    return ". A variable can be a part of a name only with -M simple (--protocol simple), which "
           "pastes its value in";
  }
  const bool may_help = statement.parts.size() > 1 || any_of(statement.parts, sql::has_parameter);
  return may_help && contains(causes, sqlstate)
             ? ". If pgbench runs this script, try its default, --protocol simple (-M simple)"
             : "";
}

}  // namespace pgconc::engine
