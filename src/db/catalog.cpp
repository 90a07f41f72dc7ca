#include "pgconc/db/catalog.hpp"

#include <fmt/core.h>

#include <utility>

namespace pgconc::db {
namespace {

constexpr const char* relations_sql = R"(
SELECT oid, oid::regclass, relname, reltype::regtype, relkind FROM pg_class WHERE oid = ANY ({}))";

constexpr const char* relation_columns_sql = R"(
SELECT a.attrelid, a.attname, a.atttypid, b.typname,
       CASE WHEN b.typname IN ('varchar', 'bpchar')
            THEN nullif(greatest(a.atttypmod, t.typtypmod), -1) - 4 END,
       a.attgenerated <> '', a.attidentity = 'a',
       a.attidentity <> '' OR EXISTS (
         SELECT FROM pg_depend JOIN pg_sequence ON seqrelid = objid
         WHERE classid = 'pg_class'::regclass AND refclassid = classid
           AND (refobjid, refobjsubid) = (a.attrelid, a.attnum)),
       a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) ~* 'nextval|uuid|random|now|timestamp'
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
WHERE a.attrelid = ANY ({}) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum)";

/// The columns of an expression show only in its tree.
constexpr const char* relation_keys_sql = R"(
SELECT i.indrelid, i.indexrelid, a.attname, i.indisprimary, i.indisexclusion,
       i.indexprs IS NOT NULL OR i.indpred IS NOT NULL
FROM pg_index i
LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum > 0
  AND (a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
       OR strpos(i.indexprs::text, ':varattno ' || a.attnum || ' ') > 0)
WHERE i.indrelid = ANY ({}) AND (i.indisunique OR i.indisexclusion)
ORDER BY i.indnkeyatts, i.indexrelid, a.attnum)";

/// The key that was declared comes before its copies for each partition.
constexpr const char* relation_references_sql = R"(
SELECT c.conrelid, a.attname, n.nspname, r.relname, f.attname
FROM pg_constraint c
CROSS JOIN unnest(c.conkey, c.confkey) AS k (own, other)
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.conrelid, k.own)
JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.confrelid, k.other)
JOIN pg_class r ON r.oid = c.confrelid
JOIN pg_namespace n ON n.oid = r.relnamespace
WHERE c.conrelid = ANY ({}) AND c.contype = 'f'
ORDER BY c.conparentid, c.oid)";

}  // namespace

const Relation::Column* Relation::column(const std::string& wanted) const {
  return first_where(columns, [&](const Column& each) { return each.name == wanted; });
}

const Relation::Reference* Relation::reference(const std::string& from) const {
  const auto [first, end] = references.equal_range(from);
  return first == end ? nullptr : &first->second;
}

std::map<std::int64_t, Relation> read_relations(Session& session, const std::string& oids) {
  std::map<std::int64_t, Relation> relations;
  const auto ask = [&](const char* sql) {
    return session.query(replace_all(sql, "{}", oids)).rows;
  };
  const auto of = [&](const Rows::Row& row) -> Relation& {
    return relations[to_integer(*row[0]).value()];
  };
  for (const Rows::Row& row : ask(relations_sql))
    of(row) = {*row[1], *row[2], *row[3], row[4]->at(0)};
  for (const Rows::Row& row : ask(relation_columns_sql)) {
    of(row).columns.push_back({*row[1], to_integer(*row[2]).value(), *row[3],
                               to_integer(row[4].value_or("")), row[5] == "t", row[6] == "t",
                               row[7] == "t", row[8] == "t"});
  }
  std::string index;
  for (const Rows::Row& row : ask(relation_keys_sql)) {
    std::vector<Relation::Key>& keys = of(row).keys;
    if (std::exchange(index, *row[1]) != *row[1])
      keys.push_back({{}, row[3] == "t", row[4] == "t", row[5] == "t"});
    if (row[2]) keys.back().columns.push_back(*row[2]);
  }
  for (const Rows::Row& row : ask(relation_references_sql))
    of(row).references.emplace(*row[1], Relation::Reference{{{*row[2], *row[3]}}, *row[4]});
  return relations;
}

std::optional<Relation> find_relation(Session& session, const sql::QualifiedName& name) {
  // to_regclass fails on a schema that the role may not use.
  const Rows found = session.query(
      fmt::format("SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
                  "WHERE c.relname = {} AND {}",
                  quote(name.bare()),
                  name.has_schema() ? "n.nspname = " + quote(name.parts.end()[-2])
                                    : "pg_table_is_visible(c.oid)"));
  if (found.rows.empty()) return std::nullopt;
  return read_relations(session, fmt::format("ARRAY[{}]::oid[]", found.integer()))[found.integer()];
}

}  // namespace pgconc::db
