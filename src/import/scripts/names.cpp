#include "names.hpp"

#include <fmt/core.h>

namespace pgconc::import {
namespace {

std::string wish_of(const Input& input) {
  // In "balance - 5" the value is no balance.
  if (!input.column.empty())
    return plain_name(input.column) + (input.role == ValuePosition::Role::other ? "_change" : "");
  if (input.role == ValuePosition::Role::inserted)
    return fmt::format("{}_{}", plain_name(input.table.bare()), input.position + 1);
  const bool is_function =
      !input.function.empty() && input.function != "values" && input.function != "cast";
  return is_function ? plain_name(input.function) + "_argument" : "value";
}

}  // namespace

std::string unused_name(const std::string& wish, std::set<std::string>& taken) {
  std::string name = wish;
  for (int number = 2; !taken.insert(name).second; ++number)
    name = fmt::format("{}_{}", wish, number);
  return name;
}

std::string sql_name(const std::string& name) {
  // These cannot be keywords.
  const bool is_plain =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos &&
      (name == "id" || ends_with(name, "_id") || ends_with(name, "_at"));
  return is_plain ? name : db::quote_name(name);
}

void name_variables(Draft& draft) {
  // pgconc sets these itself.
  std::set<std::string> taken = {"client_id", "random_seed", "default_seed",
                                 "scale",     "rows",        "exploring"};
  std::map<std::string, std::set<std::string>> tables;
  for (const std::string& name : taken) tables[name].insert("");
  for (const DraftVariable& variable : draft.variables) {
    const Input& input = draft.inputs[variable.input];
    if (variable.is_returned) {
      taken.insert(variable.name);
    } else {
      tables[wish_of(input)].insert(input.table.bare());
    }
  }
  for (DraftVariable& variable : draft.variables) {
    if (variable.is_returned) continue;
    const Input& input = draft.inputs[variable.input];
    std::string wish = wish_of(input);
    if (tables[wish].size() > 1 && !input.table.bare().empty())
      wish.insert(0, plain_name(input.table.bare()) + "_");
    for (const Amendment& amendment : draft.amendments) {
      if (!amendment.prefix.empty() && starts_with(wish + "_", amendment.prefix))
        wish.insert(0, "logged_");
    }
    variable.name = unused_name(wish, taken);
  }
}

}  // namespace pgconc::import
