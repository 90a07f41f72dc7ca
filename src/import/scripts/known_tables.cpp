#include "known_tables.hpp"

#include <fmt/core.h>

#include "pgconc/sql/sqlstate.hpp"
#include "pgconc/sql/values.hpp"

namespace pgconc::import {
namespace {

constexpr const char* constants_sql = R"(
SELECT enumlabel::text FROM pg_enum
UNION
SELECT replace(found[1], chr(39) || chr(39), chr(39))
FROM (SELECT pg_get_indexdef(indexrelid) FROM pg_index
      WHERE indpred IS NOT NULL OR indexprs IS NOT NULL
      UNION ALL
      SELECT pg_get_constraintdef(oid) FROM pg_constraint
      WHERE contype = 'c' AND connamespace <> 'information_schema'::regnamespace) AS schema (sql),
     regexp_matches(sql, $$'((?:[^']|'')*)'$$, 'g') AS found)";

}  // namespace

KnownTables::KnownTables(db::Session* database, const std::optional<std::string>& search_path)
    : database_(database) {
  if (database_ == nullptr) return;
  transaction_.emplace(*database_, "ISOLATION LEVEL READ COMMITTED READ ONLY");
  // The server may be in production, where nothing should wait behind pgconc for long.
  database_->query("SET LOCAL lock_timeout = '2s'; SET LOCAL statement_timeout = '30s'");
  if (search_path)
    database_->query("SELECT set_config('search_path', " + db::quote(*search_path) + ", true)");
  database_->query("SAVEPOINT pgconc");
}

const db::Relation* KnownTables::table(const sql::QualifiedName& name) {
  if (database_ == nullptr || name.is_empty()) return nullptr;
  auto found = tables_.find(name.sql());
  if (found == tables_.end())
    found = tables_.emplace(name.sql(), db::find_relation(*database_, name)).first;
  return found->second ? &*found->second : nullptr;
}

const db::Relation::Reference* KnownTables::reference(const sql::QualifiedName& name,
                                                      const std::string& column) {
  const db::Relation* const known = table(name);
  return known == nullptr ? nullptr : known->reference(column);
}

bool KnownTables::mentions(std::string_view text) {
  if (database_ == nullptr) return false;
  if (!constants_) {
    constants_.emplace();
    try {
      for (const db::Rows::Row& row : database_->query(constants_sql).rows)
        constants_->insert(*row[0]);
    } catch (const db::SqlError&) {
      // Another session has locked a table. The constants then become variables.
    }
    database_->query("ROLLBACK TO pgconc");
  }
  return constants_->count(std::string(text)) > 0;
}

std::set<std::string> KnownTables::missing(const db::Relation::Reference& parent,
                                           const std::set<std::string>& values) {
  const db::Relation* const known = table(parent.table);
  if (known == nullptr || values.empty()) return {};
  std::string array = "{";
  for (const std::string& value : values) {
    sql::append_element(array, {sql::InputValue::Kind::string, value});
    array += ',';
  }
  array.back() = '}';
  std::set<std::string> absent;
  try {
    // With row-level security the query fails, and so does not take hidden rows for missing.
    const db::Rows rows = database_->query(
        fmt::format("SET LOCAL row_security = off; SELECT v FROM unnest({}::text[]) AS logged (v) "
                    "WHERE NOT EXISTS (SELECT FROM {} AS parent WHERE parent.{} = logged.v::{})",
                    db::quote(array), parent.table.sql(), db::quote_name(parent.column),
                    db::quote_name(known->column(parent.column)->type)));
    for (const db::Rows::Row& row : rows.rows) absent.insert(*row[0]);
  } catch (const db::SqlError&) {
    // The role may not read the table, or another session has locked it.
  }
  database_->query("ROLLBACK TO pgconc");
  return absent;
}

std::string KnownTables::refusal(const std::string& sql) {
  if (database_ == nullptr) return {};
  std::string message;
  try {
    // The lexer split the statement by this setting, so no second one can hide in it.
    database_->query("SET LOCAL standard_conforming_strings = on");
    database_->query("PREPARE pgconc AS " + sql);
    database_->query("DEALLOCATE pgconc");
  } catch (const db::SqlError& error) {
    if (sqlstate::is_invalid_statement(error.sqlstate()))
      message = split(error.what(), '\n').front();
  }
  database_->query("ROLLBACK TO pgconc");
  return message;
}

}  // namespace pgconc::import
