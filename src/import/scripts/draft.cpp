#include "draft.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "constants.hpp"
#include "names.hpp"

namespace pgconc::import {
namespace {

/// Sets `filled` and `distinct`, and returns a hash of the values.
std::uint64_t count_values(Draft& draft, std::size_t index) {
  Input& input = draft.inputs[index];
  std::unordered_set<std::string_view> values;
  std::uint64_t hash = 0;
  for (const std::vector<InputValue>& row : draft.rows) {
    hash = Random::derive(hash, row[index].is_null() ? 0 : hash_of(row[index].text));
    if (row[index].is_null()) continue;
    values.insert(row[index].text);
    ++input.filled;
  }
  input.distinct = values.size();
  return hash;
}

/// product_id says more than id, and the column that gets a value more than one it is compared
/// with.
int naming_rank(const Input& input) {
  if (!input.has_column() || input.column.empty()) return 0;
  return (input.column == "id" ? 1 : 3) + (input.role == ValuePosition::Role::inserted ? 1 : 0);
}

}  // namespace

Draft::Draft(const Shape& of, WholeRows whole, KnownTables& catalog)
    : WholeRows(std::move(whole)), shape(of), amendments(shape.steps.size()) {
  for (std::size_t step = 0; step < shape.steps.size(); ++step) {
    const Form& form = *shape.steps[step].form;
    const Outline& outline = outlines.emplace_back(catalog.outline(form));
    clauses.emplace_back(form, outline);
    if (shape.steps[step].savepoint > 0) continue;
    for (const ValuePosition& place : outline.places) inputs.push_back({place, step});
  }
  split_fixed_lists(*this);
  std::unordered_map<std::uint64_t, std::size_t> classes;
  places.resize(outlines.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i].value_class = classes.emplace(count_values(*this, i), i).first->second;
    std::vector<std::size_t>& own = places[inputs[i].step];
    if (own.empty() || inputs[own.back()].part != inputs[i].part) own.push_back(i);
  }
}

std::string mention(std::size_t input) {
  return fmt::format("{0}{1}{0}", '\0', input);
}

bool Draft::is_single(std::size_t step, const Term& term) const {
  if (!term.has_value()) return false;
  const std::size_t index = index_of(step, term);
  const bool has_next = index + 1 < inputs.size() && inputs[index + 1].step == step &&
                        inputs[index + 1].part == inputs[index].part;
  return !has_next && all_values(index, [](const InputValue& each) { return !each.is_list(); });
}

std::string Draft::text_of(std::size_t step, sql::PartRange span) const {
  // The layout sees names there, and the mark tells that the whole place is meant.
  Strings values;
  for (const std::size_t input : places[step])
    values.push_back(fmt::format("_{0}@{1}{0}", '\0', input));
  return replace_all(sql::text_of(*shape.steps[step].form, values, span), std::string("_\0@", 3),
                     std::string("\0@", 2));
}

std::size_t Draft::add_input(const sql::QualifiedName& table, const std::string& column,
                             ValuePosition::Role role,
                             const std::vector<std::optional<std::string>>& values) {
  Input input;
  input.step = SIZE_MAX;
  input.part = input.value_class = inputs.size();
  input.role = role;
  input.is_typed = input.has_column();
  input.table = table;
  input.column = column;
  const auto kind = input.is_typed ? InputValue::Kind::parameter : InputValue::Kind::number;
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows[row].push_back(values[row] ? InputValue{kind, elements.emplace_back(*values[row])}
                                    : InputValue());
  inputs.push_back(std::move(input));
  count_values(*this, inputs.size() - 1);
  return inputs.size() - 1;
}

std::size_t Draft::add_copy(std::size_t input) {
  Input copy = inputs[input];
  copy.step = SIZE_MAX;
  copy.part = inputs.size();
  copy.role = ValuePosition::Role::compared;
  copy.is_cast = true;
  copy.cast.clear();
  for (std::vector<InputValue>& row : rows) row.push_back(InputValue(row[input]));
  inputs.push_back(std::move(copy));
  return inputs.size() - 1;
}

void Draft::start_capture(std::size_t step) {
  Amendment& amendment = amendments[step];
  const Outline& outline = outlines[step];
  const char* const stem = outline.insert ? "new" : changes_rows(step) ? "changed" : "read";
  // \gset sets a variable for every column, so no other name may begin with its prefix.
  for (int number = 1; amendment.prefix.empty(); ++number) {
    const std::string prefix =
        fmt::format("{}{}_{}_", stem, number > 1 ? std::to_string(number) : "",
                    plain_name(outline.table.bare()));
    const auto next = prefixes_.lower_bound(prefix);
    if ((next == prefixes_.end() || !starts_with(*next, prefix)) &&
        (next == prefixes_.begin() || !starts_with(prefix, *std::prev(next))))
      amendment.prefix = *prefixes_.insert(next, prefix);
  }
  if (!outline.insert) amendment.may_return_nothing = !clauses[step].is_aggregate();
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
    if (parent == nullptr || any_of(draft.inputs, inserts_parent)) continue;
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
