#include "draft.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "constants.hpp"

namespace pgconc::import {
namespace {

void name_unnamed_columns(Outline& outline, KnownTables& catalog) {
  if (!outline.insert || !outline.insert->columns.empty() || outline.insert->computed.empty())
    return;
  const db::Relation* const table = catalog.table(outline.table);
  const std::size_t width = outline.insert->computed.front().size();
  if (table == nullptr || table->columns.size() < width) return;
  for (std::size_t i = 0; i < width; ++i) outline.insert->columns.push_back(table->columns[i].name);
  for (ValuePosition& place : outline.places) {
    if (place.role == ValuePosition::Role::inserted && place.position < width)
      place.column = table->columns[place.position].name;
  }
}

void compare_values(Draft& draft) {
  std::unordered_map<std::uint64_t, std::size_t> classes;
  for (std::size_t i = 0; i < draft.inputs.size(); ++i) {
    Input& input = draft.inputs[i];
    std::unordered_set<std::string_view> values;
    std::uint64_t hash = 0;
    for (const std::vector<InputValue>& row : draft.rows) {
      hash = Random::derive(hash, row[i].is_null() ? 0 : hash_of(row[i].text));
      if (row[i].is_null()) continue;
      values.insert(row[i].text);
      ++input.filled;
    }
    input.distinct = values.size();
    input.value_class = classes.emplace(hash, i).first->second;
  }
}

/// product_id says more than id.
int naming_rank(const Input& input) {
  return !input.has_column() || input.column.empty() ? 0 : input.column == "id" ? 1 : 2;
}

}  // namespace

Draft::Draft(const Shape& of, WholeRows whole, KnownTables& catalog)
    : shape(of),
      count(whole.count),
      amendments(shape.steps.size()),
      rows(std::move(whole.rows)),
      pauses(std::move(whole.pauses)) {
  for (std::size_t step = 0; step < shape.steps.size(); ++step) {
    Outline& outline = outlines.emplace_back(*shape.steps[step].form);
    if (shape.steps[step].savepoint > 0) continue;
    name_unnamed_columns(outline, catalog);
    for (const ValuePosition& place : outline.places) inputs.push_back({place, step});
  }
  split_fixed_lists(*this);
  compare_values(*this);
}

void assign_variables(Draft& draft, KnownTables& catalog) {
  std::map<std::pair<std::size_t, std::string>, std::size_t> shared;
  for (std::size_t i = 0; i < draft.inputs.size(); ++i) {
    Input& input = draft.inputs[i];
    if (input.source != Input::Source::sampled) continue;
    if (is_constant(draft, i, catalog)) {
      input.source = Input::Source::constant;
      continue;
    }
    // Two values that never change are equal by chance, unless their column is the same.
    const auto [entry, is_first] = shared.emplace(
        std::pair(input.value_class, never_changes(draft, input) ? input.column : ""),
        draft.variables.size());
    if (is_first) draft.add_variable({i});
    input.variable = entry->second;
    std::size_t& namer = draft.variables[input.variable].input;
    if (naming_rank(input) > naming_rank(draft.inputs[namer])) namer = i;
  }
}

void drop_orphans(Draft& draft, KnownTables& catalog, Notes& notes) {
  for (std::size_t i = 0; i < draft.inputs.size(); ++i) {
    const Input& input = draft.inputs[i];
    if (input.role != ValuePosition::Role::inserted || input.source > Input::Source::constant)
      continue;
    const db::Relation::Reference* const parent = catalog.reference(input.table, input.column);
    const auto inserts_parent = [&](const Input& other) {
      return other.role == ValuePosition::Role::inserted &&
             other.value_class == input.value_class && is_same_table(other.table, parent->table) &&
             other.column == parent->column;
    };
    if (parent == nullptr || std::any_of(draft.inputs.begin(), draft.inputs.end(), inserts_parent))
      continue;
    std::set<std::string> values;
    for (const std::vector<InputValue>& row : draft.rows) {
      if (!row[i].is_null()) values.emplace(row[i].text);
    }
    const std::set<std::string> absent = catalog.missing(*parent, values);
    if (absent.empty()) continue;
    std::vector<std::vector<InputValue>> kept;
    std::copy_if(draft.rows.begin(), draft.rows.end(), std::back_inserter(kept),
                 [&](const auto& row) { return absent.count(std::string(row[i].text)) == 0; });
    add_once(notes.warnings,
             fmt::format("The log has values of {}.{} that are not in the database's {}, so {}. A "
                         "dump from the end of the log would have them.",
                         input.table.bare(), input.column, parent->table.bare(),
                         kept.empty() ? draft.name + ".sql will fail" : "those were left out"));
    if (!kept.empty()) draft.rows = std::move(kept);
  }
}

bool is_integer(const InputValue& value) {
  const std::optional<std::int64_t> number = to_integer(value.text);
  return number && std::to_string(*number) == value.text;
}

bool is_number(const InputValue& value) {
  if (value.kind != InputValue::Kind::parameter) return value.kind == InputValue::Kind::number;
  return is_integer(value) || (contains(value.text, '.') && to_number(value.text));
}

bool fits_int(const InputValue& value) {
  const std::optional<std::int64_t> number = to_integer(value.text);
  return number && *number >= INT32_MIN && *number <= INT32_MAX;
}

bool is_uuid(const InputValue& value) {
  return value.text.size() == 36 && std::count(value.text.begin(), value.text.end(), '-') == 4 &&
         value.text.find_first_not_of("0123456789abcdefABCDEF-") == std::string_view::npos;
}

}  // namespace pgconc::import
