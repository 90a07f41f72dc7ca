#include <fmt/core.h>

#include "../scripts/constants.hpp"
#include "logic.hpp"

namespace pgconc::import {
namespace {

/// Whether a read that does not name the key may still have chosen the row.
bool may_choose_row(const Draft& draft, std::size_t read, const Term& key) {
  const sql::Clauses& clauses = draft.clauses[read];
  return is_same_table(draft.outlines[read].table, key.table) &&
         item_for(clauses, key.table, key.column) != nullptr && !clauses.condition.is_empty() &&
         term_for(clauses.conditions, key.table, key.column) == nullptr;
}

/// Whether the database has the written row, and that differs from what the read looked for in an
/// id which the log never changes.
bool sought_other_row(const Draft& draft, std::size_t read, std::size_t write, const Term& key,
                      const Past& past, KnownTables& catalog) {
  const InputValue& written = draft.value(0, draft.index_of(write, key));
  if (!catalog.is_unique(key.table, {key.column})) return false;
  return any_of(draft.clauses[read].conditions, [&](const Term& term) {
    if (term.sign != "=" || !is_same_table(term.table, key.table) || !draft.is_single(read, term) ||
        past.changed.count({key.table.bare(), term.column}) > 0)
      return false;
    const InputValue& sought = draft.value(0, draft.index_of(read, term));
    return (is_integer(sought) || is_uuid(sought)) &&
           catalog.has_row(key.table,
                           fmt::format("{} = {} AND {} <> {}", db::quote_name(key.column),
                                       db::quote(written.text), db::quote_name(term.column),
                                       db::quote(sought.text)));
  });
}

std::optional<RowRead> read_for(const Draft& draft, std::size_t write, const Term& key,
                                const std::vector<RowRead>& earlier, const Past& past,
                                KnownTables& catalog) {
  const std::size_t value = draft.input_of(write, key).value_class;
  const auto is_that_row = [&](std::size_t step, const Term& term) {
    return draft.input_of(step, term).value_class == value;
  };
  std::optional<RowRead> chooser;
  for (std::size_t read = write; read-- > 0;) {
    const sql::Clauses& clauses = draft.clauses[read];
    const bool has_columns = any_of(clauses.selected, [&](const auto& item) {
      return !item.column.empty() && (item.column == "*" || is_same_table(item.table, key.table));
    });
    if (!has_columns || clauses.is_aggregate() || clauses.is_grouped) continue;
    const Term* const same = term_for(clauses.conditions, key.table, key.column);
    if (same != nullptr && same->sign == "=" && draft.is_single(read, *same) &&
        is_that_row(read, *same)) {
      return RowRead{read, write, false};
    }
    // A script keeps one row of a result.
    const bool serves_other = any_of(earlier, [&](const RowRead& other) {
      return other.read == read &&
             !is_that_row(other.write, *key_condition(draft, other.write, catalog));
    });
    if (!chooser && !serves_other && may_choose_row(draft, read, key) &&
        !lists_group(draft, read, write, key, past) &&
        !sought_other_row(draft, read, write, key, past, catalog))
      chooser = RowRead{read, write, true};
  }
  return chooser;
}

}  // namespace

const Term* term_for(const std::vector<Term>& terms, const sql::QualifiedName& table,
                     const std::string& column) {
  return first_where(terms, [&](const Term& term) {
    return term.column == column && is_same_table(term.table, table);
  });
}

const sql::Clauses::Item* item_for(const sql::Clauses& read, const sql::QualifiedName& table,
                                   const std::string& column) {
  return first_where(read.selected, [&](const sql::Clauses::Item& item) {
    return item.aggregate.empty() && (item.column == column || item.column == "*") &&
           is_same_table(item.table, table);
  });
}

const Term* key_condition(const Draft& draft, std::size_t write, KnownTables& catalog) {
  const sql::QualifiedName& table = draft.outlines[write].table;
  const std::vector<Term>& conditions = draft.clauses[write].conditions;
  const auto equality = [&](const std::string& column) {
    const Term* const term = term_for(conditions, table, column);
    return term != nullptr && term->sign == "=" && draft.is_single(write, *term) ? term : nullptr;
  };
  for (const Strings& key : catalog.row_keys(table)) {
    if (!all_of(key, equality)) continue;
    // Of a key such as (tenant, id), the column that varies most.
    return equality(*greatest_by(key, [&](const std::string& column) {
      return draft.input_of(write, *equality(column)).distinct;
    }));
  }
  return conditions.empty() ? nullptr : equality(conditions.front().column);
}

RowGroups groups_of(const Draft& draft, std::size_t read) {
  RowGroups groups;
  for (std::size_t row = 0; row < draft.rows.size(); ++row) {
    std::vector<std::string_view> values;
    for (const Term& term : draft.clauses[read].conditions) {
      if (term.has_value() && term.sign != "<>")
        values.push_back(draft.value(row, draft.index_of(read, term)).text);
    }
    groups[values].push_back(row);
  }
  return groups;
}

bool lists_group(const Draft& draft, std::size_t read, std::size_t write, const Term& key,
                 const Past& past) {
  const sql::Clauses& clauses = draft.clauses[read];
  const auto is_written = [&](const Outline& outline) {
    return outline.verb != "select" && is_same_table(outline.table, key.table);
  };
  const auto picks_owner = [&](const Term& term) {
    return term.sign == "=" && !never_changes(draft, draft.input_of(read, term));
  };
  if (clauses.has_limit || clauses.locks || clauses.joins || clauses.is_aggregate() ||
      none_of(clauses.conditions, picks_owner) || count_if(draft.outlines, is_written) > 1)
    return false;
  std::set<std::size_t> sizes;
  for (const std::uint64_t order : draft.orders) {
    const Execution* const execution = past.find(order, read);
    if (execution != nullptr && execution->rows) sizes.insert(*execution->rows);
  }
  if (!sizes.empty()) return *sizes.begin() > 1;
  // Rows that one group lost in turn were there together, if the log inserts none.
  const std::size_t index = draft.index_of(write, key);
  return past.inserted.count(key.table.bare()) == 0 && draft.inputs[index].never_repeats() &&
         groups_of(draft, read).size() < draft.rows.size();
}

std::vector<RowRead> find_row_reads(const Draft& draft, const Past& past, KnownTables& catalog) {
  std::vector<RowRead> reads;
  for (std::size_t write = 0; write < draft.outlines.size(); ++write) {
    if (!draft.changes_rows(write)) continue;
    const Term* const key = key_condition(draft, write, catalog);
    if (key == nullptr) continue;
    if (const std::optional<RowRead> read = read_for(draft, write, *key, reads, past, catalog))
      reads.push_back(*read);
  }
  return reads;
}

ValueChanges writes_of(const Draft& draft, std::size_t step, const std::string& column,
                       const Past& past) {
  ValueChanges known;
  for (const std::uint64_t order : draft.orders) {
    const Execution* const own = past.find(order, step);
    if (own != nullptr && own->before.count(column) > 0 && own->after.count(column) > 0)
      known.push_back({own->before.at(column), own->after.at(column)});
  }
  const auto others = past.changes.find({draft.shape.steps[step].form->hash, column});
  return known.empty() && others != past.changes.end() ? others->second : known;
}

bool is_same_value(const std::optional<std::string>& one, const std::optional<std::string>& other) {
  if (!one || !other || one == other) return one == other;
  const bool has_point = contains(*one, '.') || contains(*other, '.');
  return has_point && to_number(*one) && to_number(*one) == to_number(*other);
}

}  // namespace pgconc::import
