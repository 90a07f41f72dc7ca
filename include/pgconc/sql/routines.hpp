#pragma once

#include "pgconc/base/text.hpp"
#include "pgconc/sql/statement.hpp"

/// What the bodies of routines and DO blocks tell.
namespace pgconc::sql {

/// The body of a CREATE FUNCTION or CREATE PROCEDURE. Null for any other statement.
const std::string* routine_body_in(const Statement& statement);

/// Those that it gives to EXECUTE are among them.
std::vector<Statement> statements_in_body(const std::string& body);

/// Whether it builds the text of a DROP, TRUNCATE, ALTER or DELETE, with format or ||.
bool builds_destructive_sql(const Statement& statement);

/// A call of nextval or setval.
struct SequenceCall {
  std::string function;
  std::optional<std::string> name;  ///< absent unless a constant gives it
  bool names_table = false;         ///< through pg_get_serial_sequence
};

std::vector<SequenceCall> sequence_calls(const Statement& statement);

}  // namespace pgconc::sql
