#include <fmt/core.h>

#include "../scripts/names.hpp"
#include "logic.hpp"

// A dump from the log's end has what the logged operations did, so their guards no longer hold.
namespace pgconc::import {
namespace {

constexpr std::size_t few_deletes = 6;
constexpr std::size_t most_deletes = 40;

std::string table_sql(const sql::QualifiedName& table) {
  Strings parts;
  for (const std::string& part : table.parts) parts.push_back(sql_name(part));
  return join(parts, ".");
}

/// Children first. `rows` is "TABLE WHERE ...", and `path` has the tables above.
void add_deletes(const sql::QualifiedName& table, const std::string& rows, Strings path,
                 KnownTables& catalog, Strings& deletes) {
  path.push_back(table.bare());
  for (const KnownTables::Child& child : catalog.children(table)) {
    if (contains(path, child.table.bare()) || deletes.size() >= most_deletes) continue;
    add_deletes(child.table,
                fmt::format("{} WHERE ({}) IN (SELECT {} FROM {})", table_sql(child.table),
                            child.columns, child.parent_columns, rows),
                path, catalog, deletes);
  }
  deletes.push_back("DELETE FROM " + rows);
}

/// An assignment after which a row no longer meets the step's condition. Empty if there is none.
std::string way_aside(const Draft& draft, std::size_t step, KnownTables& catalog) {
  std::string assignment;
  std::size_t distinct = 0;
  for (const Term& term : draft.clauses[step].conditions) {
    if (term.sign != "=") continue;
    const std::string column = sql_name(term.column);
    if (catalog.is_nullable(term.table, term.column)) return column + " = NULL";
    if (catalog.is_text(term.table, term.column) &&
        catalog.reference(term.table, term.column) == nullptr &&
        draft.input_of(step, term).distinct > distinct) {
      distinct = draft.input_of(step, term).distinct;
      assignment = fmt::format("{0} = '_' || {0}", column);
    }
  }
  return assignment;
}

}  // namespace

std::string equation(const Draft& draft, std::size_t step, const Term& term) {
  return sql_name(term.column) + " = " + mention(draft.index_of(step, term));
}

void clear_rows(Draft& draft, std::size_t step, KnownTables& catalog) {
  const sql::Clauses& clauses = draft.clauses[step];
  const sql::QualifiedName& table = draft.outlines[step].table;
  std::string source = draft.text_of(step, clauses.source);
  std::string condition = draft.text_of(step, clauses.condition);
  if (draft.outlines[step].insert) {
    Strings equalities;
    for (const Term& term : clauses.written) {
      if (catalog.is_in_key(table, term.column)) equalities.push_back(equation(draft, step, term));
    }
    if (equalities.empty()) return;
    source = table_sql(table);
    condition = join(equalities, " AND ");
  }
  Strings statements;
  add_deletes(table, source + " WHERE " + condition, {}, catalog, statements);
  if (const std::string aside = way_aside(draft, step, catalog);
      statements.size() > few_deletes && !aside.empty()) {
    statements = {fmt::format("UPDATE {} SET {} WHERE {}", source, aside, condition)};
  }
  draft.givens.insert(draft.givens.end(), statements.begin(), statements.end());
}

void restore_deleted(Draft& draft, std::size_t step, const Past& past, KnownTables& catalog) {
  const sql::QualifiedName& table = draft.outlines[step].table;
  std::vector<RowImage> images;
  const RowImage* fullest = nullptr;
  images.reserve(draft.orders.size());
  for (const std::uint64_t order : draft.orders) {
    const Execution* const execution = past.find(order, step);
    images.push_back(execution == nullptr ? RowImage() : execution->before);
    if (fullest == nullptr || images.back().size() > fullest->size()) fullest = &images.back();
  }
  const db::Relation* const known = catalog.table(table);
  const Term* const key = key_condition(draft, step, catalog);
  if (fullest == nullptr || fullest->empty() || key == nullptr || known == nullptr ||
      known->keys.empty()) {
    return;
  }
  Strings columns;
  Strings values;
  for (const auto& [column, usual] : *fullest) {
    if (known->column(column) == nullptr || known->column(column)->is_generated) continue;
    columns.push_back(sql_name(column));
    if (const Term* const term = term_for(draft.clauses[step].conditions, table, column);
        term != nullptr && term->sign == "=" && draft.is_single(step, *term)) {
      values.push_back(mention(draft.index_of(step, *term)));
      continue;
    }
    std::vector<std::optional<std::string>> cells;
    for (const RowImage& image : images)
      cells.push_back(image.count(column) > 0 ? image.at(column) : usual);
    values.push_back(mention(draft.add_input(table, column, ValuePosition::Role::compared, cells)));
  }
  draft.givens.push_back(
      fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES ({}) ON CONFLICT DO NOTHING",
                  table_sql(table), join(columns, ", "), join(values, ", ")));
}

void restore_column(Draft& draft, std::size_t write, const std::string& column,
                    const std::string& value, KnownTables& catalog) {
  const sql::Clauses& clauses = draft.clauses[write];
  const Term* const key = key_condition(draft, write, catalog);
  if (key == nullptr || key->column == column) return;
  Strings equalities;
  for (const Term& term : clauses.conditions) {
    if (&term == key ||
        (term.sign == "=" && term.column != column && draft.is_single(write, term) &&
         catalog.is_in_key(term.table, term.column))) {
      equalities.push_back(equation(draft, write, term));
    }
  }
  draft.givens.push_back(fmt::format("UPDATE {} SET {} = {} WHERE {}", table_sql(key->table),
                                     sql_name(column), value, join(equalities, " AND ")));
}

}  // namespace pgconc::import
