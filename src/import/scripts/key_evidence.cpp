#include "key_evidence.hpp"

namespace pgconc::import {
namespace {

/// So many values, all different, are seldom chance.
constexpr std::size_t enough_to_be_unique = 20;

/// In lower case and without underscores, so that order_id and orderId are the same.
std::string squeezed(const std::string& name) {
  return replace_all(to_lower(name), "_", "");
}

bool is_named_after(const std::string& name, const sql::QualifiedName& table,
                    const std::string& column) {
  const std::string own = squeezed(name);
  const std::string key = squeezed(column);
  if (own == key) return key != "id";
  if (!ends_with(own, key)) return false;
  const std::string stem = own.substr(0, own.size() - key.size());
  const std::string tables = squeezed(table.bare());
  return ends_with(tables, stem) || ends_with(tables, stem + "s") ||
         ends_with(tables, stem + "es") ||
         ends_with(tables, stem.substr(0, stem.size() - 1) + "ies");
}

bool ends_with_any(const std::string& name, std::initializer_list<std::string_view> endings) {
  return any_of(endings, [&](std::string_view ending) { return ends_with(name, ending); });
}

/// One word, such as a code or an address, and not a date or a number.
bool is_token(const InputValue& value) {
  const std::string_view text = value.text;
  const auto belongs = [](char c) {
    return is_letter(c) || is_digit(c) || !is_ascii(c) || contains(std::string_view("-_.@+"), c);
  };
  return all_of(text, belongs) && any_of(text, is_letter) && !to_number(text) && text != "t" &&
         text != "f" && value.kind != InputValue::Kind::boolean;
}

bool never_repeat_together(const Draft& draft, const std::vector<std::size_t>& inputs) {
  std::set<std::vector<std::string_view>> seen;
  for (const std::vector<InputValue>& row : draft.rows) {
    std::vector<std::string_view> values;
    for (const std::size_t input : inputs) values.push_back(row[input].text);
    if (!seen.insert(std::move(values)).second) return false;
  }
  return true;
}

}  // namespace

Strings words_in(const std::string& column) {
  std::string spaced;
  for (const char c : column) {
    if (c >= 'A' && c <= 'Z' && !spaced.empty() && spaced.back() >= 'a') spaced += '_';
    spaced += c;
  }
  return split(to_lower(spaced), '_');
}

bool has_word_of(const std::string& column, std::initializer_list<std::string_view> words) {
  const Strings own = words_in(column);
  return std::find_first_of(own.begin(), own.end(), words.begin(), words.end()) != own.end();
}

bool is_id(const Input& input) {
  return ends_with(squeezed(input.column), "id");
}

bool refers_to(const Input& input, const sql::QualifiedName& table, const std::string& column,
               KnownTables& catalog) {
  if (!input.has_column() || input.column.empty()) return false;
  if (is_same_table(input.table, table) && input.column == column) return true;
  if (const db::Relation::Reference* const parent = catalog.reference(input.table, input.column))
    return is_same_table(parent->table, table) && parent->column == column;
  return is_named_after(input.column, table, column);
}

bool is_looked_up_elsewhere(const Draft& draft, std::size_t index, KnownTables& catalog) {
  const Input& input = draft.inputs[index];
  return any_of(draft.inputs, [&](const Input& other) {
    return other.step < input.step && other.value_class == input.value_class &&
           other.role == ValuePosition::Role::compared &&
           !is_same_table(other.table, input.table) &&
           (input.distinct > 1 || refers_to(input, other.table, other.column, catalog));
  });
}

bool seems_unique(const Draft& draft, std::size_t index, KnownTables& catalog) {
  const Input& input = draft.inputs[index];
  if (input.source != Input::Source::sampled || !input.never_repeats() ||
      is_looked_up_elsewhere(draft, index, catalog)) {
    return false;
  }
  const bool is_word = draft.all_values(index, is_token) || draft.all_values(index, is_uuid);
  if (!is_word && !draft.all_values(index, is_integer)) return false;
  const std::string name = squeezed(input.column);
  if (name == "id" || is_named_after(input.column, input.table, "id")) return true;
  if (is_word && ends_with_any(name, {"email", "username", "login", "slug", "token", "key",
                                      "requestid", "externalid", "messageid", "eventid"})) {
    return true;
  }
  if (name == "uuid" || name == "guid") return true;
  // Any other id is most likely a foreign key.
  if (input.filled < enough_to_be_unique || is_id(input)) return false;
  return is_word || ends_with_any(name, {"number", "no", "key"}) ||
         (name.empty() && input.position == 0);
}

Strings likely_key(const Draft& draft, const std::vector<std::size_t>& inserted, bool may_be_link) {
  std::vector<std::size_t> looked_up;
  std::vector<std::size_t> ids;
  for (const std::size_t index : inserted) {
    const Input& input = draft.inputs[index];
    const auto looks_up = [&](const Input& other) {
      return other.step < input.step && other.role == ValuePosition::Role::compared &&
             other.value_class == input.value_class && is_same_table(other.table, input.table) &&
             other.column == input.column && draft.outlines[other.step].verb == "select";
    };
    if (any_of(draft.inputs, looks_up)) looked_up.push_back(index);
    if (is_id(input)) ids.push_back(index);
  }
  if (!may_be_link || ids.size() < 2 || draft.rows.size() < enough_to_be_unique) ids.clear();
  for (const std::vector<std::size_t>& key : {looked_up, ids}) {
    if (key.empty() || !never_repeat_together(draft, key)) continue;
    Strings columns;
    for (const std::size_t index : key) columns.push_back(draft.inputs[index].column);
    return columns;
  }
  return {};
}

}  // namespace pgconc::import
