#include "constants.hpp"

#include "pgconc/sql/harmless_text.hpp"

namespace pgconc::import {
namespace {

/// With fewer transactions, a value may be the same in all by chance.
constexpr std::int64_t enough_to_be_constant = 20;

}  // namespace

bool never_changes(const Draft& draft, const Input& input) {
  return input.filled == 0 || (input.distinct == 1 && input.filled == draft.rows.size());
}

bool is_constant(const Draft& draft, std::size_t index, KnownTables& catalog) {
  const Input& input = draft.inputs[index];
  const InputValue& value = draft.value(0, index);
  if (!never_changes(draft, input)) return false;
  if (value.is_null() || value.kind == InputValue::Kind::boolean) return true;
  // The server picks the index by this text, so it is the schema's.
  if (input.in_conflict_target && (is_number(value) || !catalog.has_database())) return true;
  const bool was_bound = value.kind == InputValue::Kind::parameter && input.has_column();
  // The server matches a grouped expression by its text, where no two parameters are the same.
  const bool groups = !input.is_added() && draft.outlines[input.step].groups && !input.has_column();
  const bool is_settled = draft.count >= enough_to_be_constant && !was_bound;
  if (is_number(value) || value.kind == InputValue::Kind::number_list) {
    return sql::is_small_number(value.text) &&
           (groups || is_settled || (!input.has_column() && !value.is_list()));
  }
  // A partial index serves a prepared statement only if the SQL has its constant.
  if (!was_bound && catalog.mentions(value.text)) return true;
  const bool is_harmless = sql::is_servers_vocabulary(value.text) ||
                           (input.names_object && sql::looks_like_name(value.text)) ||
                           (input.is_json_key && sql::looks_like_field(value.text));
  // A run would warn that what follows a colon is no variable.
  const auto is_plain = [](char c) { return c != '\\' && c != ':' && (c >= ' ' || !is_ascii(c)); };
  return is_harmless && (groups || (is_settled && all_of(value.text, is_plain)));
}

bool holds_private_text(const Shape& shape, KnownTables& catalog) {
  return any_of(shape.steps, [&](const ShapeStep& step) {
    return sql::holds_private_text(*step.form,
                                   [&](std::string_view text) { return catalog.mentions(text); });
  });
}

}  // namespace pgconc::import
