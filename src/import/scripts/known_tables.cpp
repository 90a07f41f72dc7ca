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

constexpr const char* children_sql = R"(
SELECT n.nspname, r.relname, pg_table_is_visible(r.oid),
       string_agg(quote_ident(a.attname), ', ' ORDER BY k.place),
       string_agg(quote_ident(f.attname), ', ' ORDER BY k.place)
FROM pg_constraint c
CROSS JOIN unnest(c.conkey, c.confkey) WITH ORDINALITY AS k (own, other, place)
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.conrelid, k.own)
JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.confrelid, k.other)
JOIN pg_class r ON r.oid = c.conrelid
JOIN pg_namespace n ON n.oid = r.relnamespace
WHERE c.confrelid = to_regclass({}) AND c.confdeltype IN ('a', 'r') AND c.conparentid = 0
GROUP BY c.oid, 1, 2, 3 ORDER BY 1, 2, 4)";

constexpr const char* bounded_sql = R"(
atttypid = 'int2'::regtype
OR (atttypid = 'numeric'::regtype AND atttypmod > 0
    AND ((atttypmod - 4) >> 16) - ((atttypmod - 4) & 2047) < 6)
OR EXISTS (SELECT FROM pg_constraint WHERE contype = 'c'
           AND (contypid = atttypid OR conrelid = attrelid AND attnum = ANY (conkey))))";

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

const db::Rows& KnownTables::ask(const std::string& sql) {
  const auto [answer, is_new] = answers_.try_emplace(sql);
  if (!is_new || database_ == nullptr) return answer->second;
  try {
    answer->second = database_->query(sql);
  } catch (const db::SqlError&) {
    // The role may not read a table, or another session has locked it.
  }
  database_->query("ROLLBACK TO pgconc");
  return answer->second;
}

sql::Outline KnownTables::outline(const sql::Form& form) {
  sql::Outline outline(form);
  if (!outline.insert || !outline.insert->columns.empty() || outline.insert->computed.empty())
    return outline;
  const db::Relation* const known = table(outline.table);
  const std::size_t width = outline.insert->computed.front().size();
  if (known == nullptr || known->columns.size() < width) return outline;
  for (std::size_t i = 0; i < width; ++i) outline.insert->columns.push_back(known->columns[i].name);
  for (sql::ValuePosition& place : outline.places) {
    if (place.role == sql::ValuePosition::Role::inserted && place.position < width)
      place.column = known->columns[place.position].name;
  }
  return outline;
}

std::string KnownTables::type_of(const sql::QualifiedName& name, const std::string& column) {
  const db::Relation* const known = table(name);
  return known == nullptr || known->column(column) == nullptr ? "" : known->column(column)->type;
}

bool KnownTables::is_text(const sql::QualifiedName& name, const std::string& column) {
  constexpr std::string_view texts[] = {"text", "varchar", "citext"};
  return contains(texts, type_of(name, column));
}

std::vector<Strings> KnownTables::row_keys(const sql::QualifiedName& name) {
  const db::Relation* const known = table(name);
  if (known == nullptr) return {{"id"}};
  std::vector<Strings> keys;
  for (const db::Relation::Key& key : known->keys) {
    if (!key.is_computed && !key.is_exclusion) keys.push_back(key.columns);
  }
  return keys;
}

bool KnownTables::is_in_key(const sql::QualifiedName& name, const std::string& column) {
  const std::vector<Strings> keys = row_keys(name);
  return any_of(keys, [&](const Strings& key) { return contains(key, column); });
}

bool KnownTables::is_unique(const sql::QualifiedName& name, const Strings& columns) {
  const db::Relation* const known = table(name);
  const auto is_covered = [&](const db::Relation::Key& key) {
    return all_of(key.columns,
                  [&](const std::string& column) { return contains(columns, column); });
  };
  return known != nullptr && any_of(known->keys, is_covered);
}

bool KnownTables::column_is(const char* test, const sql::QualifiedName& name,
                            const std::string& column) {
  return !ask(fmt::format("SELECT FROM pg_attribute WHERE attrelid = to_regclass({}) "
                          "AND attname = {} AND ({})",
                          db::quote(name.sql()), db::quote(column), test))
              .rows.empty();
}

bool KnownTables::is_nullable(const sql::QualifiedName& name, const std::string& column) {
  return column_is("NOT attnotnull", name, column);
}

bool KnownTables::is_bounded(const sql::QualifiedName& name, const std::string& column) {
  return column_is(bounded_sql, name, column);
}

std::vector<KnownTables::Child> KnownTables::children(const sql::QualifiedName& name) {
  std::vector<Child> found;
  for (const db::Rows::Row& row : ask(replace_all(children_sql, "{}", db::quote(name.sql()))).rows)
    found.push_back(
        {{*row[2] == "t" ? Strings{*row[1]} : Strings{*row[0], *row[1]}}, *row[3], *row[4]});
  return found;
}

std::string KnownTables::source_of(const std::string& routine) {
  const db::Rows& rows =
      ask("SELECT string_agg(prosrc, ' ') FROM pg_proc WHERE proname = " + db::quote(routine));
  return rows.rows.empty() ? "" : rows.text();
}

bool KnownTables::has_row(const sql::QualifiedName& name, const std::string& condition) {
  return !ask(fmt::format("SELECT FROM {} WHERE {} LIMIT 1", name.sql(), condition)).rows.empty();
}

std::optional<std::int64_t> KnownTables::count_rows(const std::string& table) {
  const db::Rows& rows = ask("SELECT count(*) FROM " + table);
  return rows.rows.empty() ? std::nullopt : std::optional(rows.integer());
}

bool KnownTables::mentions(std::string_view text) {
  if (!constants_) {
    constants_.emplace();
    for (const db::Rows::Row& row : ask(constants_sql).rows) constants_->insert(*row[0]);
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
  // With row-level security the query fails, and so does not take hidden rows for missing.
  const db::Rows& rows = ask(
      fmt::format("SET LOCAL row_security = off; SELECT v FROM unnest({}::text[]) AS logged (v) "
                  "WHERE NOT EXISTS (SELECT FROM {} AS parent WHERE parent.{} = logged.v::{})",
                  db::quote(array), parent.table.sql(), db::quote_name(parent.column),
                  db::quote_name(known->column(parent.column)->type)));
  std::set<std::string> absent;
  for (const db::Rows::Row& row : rows.rows) absent.insert(*row[0]);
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
