#include "catalog.hpp"

#include <fmt/core.h>

#include "../mix/values.hpp"

namespace pgconc::import {
namespace {

constexpr const char* columns_sql = R"(
SELECT a.attname, b.typname,
       CASE WHEN b.typname IN ('varchar', 'bpchar') THEN nullif(greatest(a.atttypmod, t.typtypmod), -1) - 4 END,
       a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) ~* 'nextval|uuid|random|now|timestamp'
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
WHERE a.attrelid = {} AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum)";

/// The columns of an expression, as in lower(email), show only in its tree.
constexpr const char* keys_sql = R"(
SELECT i.indexrelid, a.attname, i.indisexclusion
FROM pg_index i
JOIN pg_attribute a ON a.attrelid = i.indrelid
WHERE i.indrelid = {} AND (i.indisunique OR i.indisexclusion) AND a.attnum > 0
  AND (a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
       OR strpos(i.indexprs::text, ':varattno ' || a.attnum || ' ') > 0)
ORDER BY i.indnkeyatts, i.indexrelid, a.attnum)";

constexpr const char* references_sql = R"(
SELECT a.attname, n.nspname, r.relname, f.attname
FROM pg_constraint c
CROSS JOIN unnest(c.conkey, c.confkey) AS k (own, other)
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.conrelid, k.own)
JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.confrelid, k.other)
JOIN pg_class r ON r.oid = c.confrelid
JOIN pg_namespace n ON n.oid = r.relnamespace
WHERE c.conrelid = {} AND c.contype = 'f'
ORDER BY c.conparentid, c.oid)";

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

std::string quoted_table(const TableName& table) {
  return (table.schema.empty() ? "" : db::quote_name(table.schema) + ".") +
         db::quote_name(table.name);
}

}  // namespace

const Table::Column* Table::column(const std::string& name) const {
  const auto found = std::find_if(columns.begin(), columns.end(),
                                  [&](const Column& each) { return each.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

Catalog::Catalog(db::Session* database, const std::optional<std::string>& search_path)
    : database_(database) {
  if (database_ == nullptr) return;
  transaction_.emplace(*database_, "ISOLATION LEVEL READ COMMITTED READ ONLY");
  // The server may be in production, where nothing should wait behind pgconc for long.
  database_->query("SET LOCAL lock_timeout = '2s'; SET LOCAL statement_timeout = '30s'");
  if (search_path)
    database_->query("SELECT set_config('search_path', " + db::quote(*search_path) + ", true)");
  database_->query("SAVEPOINT pgconc");
}

const Table* Catalog::table(const TableName& name) {
  if (database_ == nullptr || name.name.empty()) return nullptr;
  auto found = tables_.find(quoted_table(name));
  if (found == tables_.end()) found = tables_.emplace(quoted_table(name), read_table(name)).first;
  return found->second ? &*found->second : nullptr;
}

const Table::Reference* Catalog::reference(const TableName& name, const std::string& column) {
  const Table* const known = table(name);
  return known != nullptr && known->references.count(column) > 0 ? &known->references.at(column)
                                                                 : nullptr;
}

std::optional<Table> Catalog::read_table(const TableName& name) {
  // to_regclass fails on a schema that the role may not use.
  const db::Rows found = database_->query(
      fmt::format("SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
                  "WHERE c.relname = {} AND {}",
                  db::quote(name.name),
                  name.schema.empty() ? "pg_table_is_visible(c.oid)"
                                      : "n.nspname = " + db::quote(name.schema)));
  if (found.rows.empty()) return std::nullopt;
  const auto ask = [&](const char* sql) {
    return database_->query(replace_all(sql, "{}", found.text()));
  };
  Table table;
  for (const db::Rows::Row& row : ask(columns_sql).rows) {
    table.columns.push_back({*row[0], *row[1], to_integer(row[2].value_or("")), row[3] == "t"});
  }
  std::string index;
  for (const db::Rows::Row& row : ask(keys_sql).rows) {
    if (std::exchange(index, *row[0]) != *row[0]) table.keys.push_back({{}, row[2] == "t"});
    table.keys.back().columns.push_back(*row[1]);
  }
  for (const db::Rows::Row& row : ask(references_sql).rows)
    table.references.emplace(*row[0], Table::Reference{{*row[1], *row[2]}, *row[3]});
  return table;
}

bool Catalog::mentions(std::string_view text) {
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

std::set<std::string> Catalog::missing(const Table::Reference& parent,
                                       const std::set<std::string>& values) {
  const Table* const known = table(parent.table);
  if (known == nullptr || values.empty()) return {};
  std::string array = "{";
  for (const std::string& value : values) {
    append_element(array, {LoggedValue::Kind::string, value});
    array += ',';
  }
  array.back() = '}';
  std::set<std::string> absent;
  try {
    // With row-level security the query fails, and so does not take hidden rows for missing.
    const db::Rows rows = database_->query(
        fmt::format("SET LOCAL row_security = off; SELECT v FROM unnest({}::text[]) AS logged (v) "
                    "WHERE NOT EXISTS (SELECT FROM {} AS parent WHERE parent.{} = logged.v::{})",
                    db::quote(array), quoted_table(parent.table), db::quote_name(parent.column),
                    db::quote_name(known->column(parent.column)->type)));
    for (const db::Rows::Row& row : rows.rows) absent.insert(*row[0]);
  } catch (const db::SqlError&) {
    // The role may not read the table, or another session has locked it.
  }
  database_->query("ROLLBACK TO pgconc");
  return absent;
}

std::string Catalog::refusal(const std::string& sql) {
  if (database_ == nullptr) return {};
  std::string message;
  try {
    // The lexer split the statement by this setting, so no second one can hide in it.
    database_->query("SET LOCAL standard_conforming_strings = on");
    database_->query("PREPARE pgconc AS " + sql);
    database_->query("DEALLOCATE pgconc");
  } catch (const db::SqlError& error) {
    // Class 42 is about the text, but for a lack of rights, which another role may have.
    if (starts_with(error.sqlstate(), "42") && error.sqlstate() != "42501")
      message = split(error.what(), '\n').front();
  }
  database_->query("ROLLBACK TO pgconc");
  return message;
}

}  // namespace pgconc::import
