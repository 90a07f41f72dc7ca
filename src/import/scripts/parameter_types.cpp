#include "draft.hpp"

// A driver may send a type with each parameter, which the log does not show.
namespace pgconc::import {
namespace {

/// In `pattern`, 0 stands for any digit.
bool begins_like(std::string_view text, std::string_view pattern) {
  return text.size() >= pattern.size() &&
         std::equal(pattern.begin(), pattern.end(), text.begin(),
                    [](char wanted, char c) { return wanted == '0' ? is_digit(c) : wanted == c; });
}

bool is_interval(std::string_view text) {
  take(text, "-");
  if (begins_like(text, "00:00:00")) return true;
  if (take_while(text, [](char c) { return is_digit(c) || c == '.'; }).empty()) return false;
  constexpr std::string_view units[] = {" year", " mon", " week", " day", " hour", " min", " sec"};
  return any_of(units, [&](std::string_view unit) { return starts_with(text, unit); });
}

/// Empty for a number, and for what may be any text.
std::string type_by_looks(std::string_view text) {
  if (is_uuid({InputValue::Kind::parameter, text})) return "uuid";
  if (is_interval(text)) return "interval";
  if (!begins_like(text, "0000-00-00")) return "";
  if (text.size() == 10) return "date";
  if (!begins_like(text.substr(11), "00:00:00")) return "";
  return text.find_first_of("+-Z", 19) == std::string_view::npos ? "timestamp" : "timestamptz";
}

std::string array_type_by_looks(std::string_view text) {
  if (!take(text, "{")) return "";
  take(text, "\"");
  const std::string_view first = text.substr(0, text.find_first_of(",}\""));
  if (first.empty() || first == "NULL") return "";
  if (to_number(first)) return to_integer(first) && !contains(text, '.') ? "bigint[]" : "numeric[]";
  const std::string type = first == "t" || first == "f" ? "boolean" : type_by_looks(first);
  return (type.empty() ? "text" : type) + "[]";
}

/// Empty unless all values agree. An empty array agrees with any.
std::string common_type(const Draft& draft, std::size_t index, bool is_array) {
  std::set<std::string> types;
  for (const std::vector<InputValue>& row : draft.rows) {
    if (row[index].is_null()) continue;
    if (row[index].kind != InputValue::Kind::parameter) return "";
    types.insert(is_array ? array_type_by_looks(row[index].text) : type_by_looks(row[index].text));
  }
  if (is_array) types.erase("");
  if (types.count("numeric[]") > 0) types.erase("bigint[]");
  return types.size() == 1 ? *types.begin() : is_array ? "text[]" : "";
}

}  // namespace

void guess_types(Draft& draft, KnownTables& catalog) {
  constexpr std::string_view of_times[] = {"date_trunc", "date_part", "date_bin", "age",
                                           "extract",    "timezone",  "to_char"};
  for (std::size_t i = 0; i < draft.inputs.size(); ++i) {
    Input& input = draft.inputs[i];
    if (input.is_cast || input.kind != FormPart::Kind::value || input.is_added()) continue;
    if (!input.is_typed) {
      const bool is_array = input.function == "unnest";
      if (is_array || input.may_be_number || contains(of_times, input.function))
        input.guessed_type = common_type(draft, i, is_array);
      continue;
    }
    // A column's own type would refuse such a value, or round it.
    const std::string type = catalog.type_of(input.table, input.column);
    const std::vector<Term>& conditions = draft.clauses[input.step].conditions;
    const bool is_bound = any_of(conditions, [&](const Term& term) {
      return term.sign.empty() && draft.index_of(input.step, term) == i;
    });
    if ((starts_with(type, "int") || (type.empty() && is_bound)) && input.filled > 0 &&
        draft.all_values(i, is_number) && !draft.all_values(i, is_integer)) {
      input.guessed_type = "numeric";
    } else if (type == "date" && is_bound) {
      input.guessed_type = common_type(draft, i, false);
    }
  }
}

}  // namespace pgconc::import
