#pragma once

#include "pgconc/sql/facts.hpp"

/// The names in a statement, beyond those of `Facts`.
namespace pgconc::sql {

/// What a DROP statement names with a schema. A trigger's name follows that of its table, and a
/// schema's own stands alone. Empty for any other statement.
std::vector<Strings> dropped_by_name(const Facts& facts);

/// An identity that pg_identify_object gave, in that form.
Strings parts_of_identity(const std::string& identity);

/// Every name after its first word, keywords too.
std::vector<QualifiedName> qualified_names(const Statement& statement);

/// Its string constants that could name a relation, as in setval('s', 1).
std::vector<QualifiedName> names_in_constants(const Facts& facts);

/// The tables and routines that it names with no schema, in a routine's body too. Of the calls of
/// functions, only those in FROM count.
std::set<std::string> unqualified_objects(const Statement& statement);

/// The names that its columns may have.
Strings column_names(const Statement& statement);

/// Each string and quoted name, after its line.
std::vector<std::pair<int, std::string>> quoted_texts(const Statement& statement);

}  // namespace pgconc::sql
