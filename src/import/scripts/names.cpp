#include "names.hpp"

#include <fmt/core.h>

namespace pgconc::import {
namespace {

constexpr std::size_t longest_name = 48;
constexpr std::size_t usual_name = 40;

/// The blocks of Unicode that hold control characters, spaces and marks that reverse text.
bool is_invisible(std::string_view character) {
  return starts_with(character, "\xC2") || starts_with(character, "\xE2") ||
         starts_with(character, "\xEF");
}

std::string unused_name(const std::string& wish, std::set<std::string>& taken) {
  std::string name = wish;
  for (int number = 2; !taken.insert(name).second; ++number)
    name = fmt::format("{}_{}", wish, number);
  return name;
}

std::string wish_of(const Input& input) {
  // In "balance - 5" the value is no balance.
  if (!input.column.empty())
    return plain_name(input.column) + (input.role == Place::Role::other ? "_change" : "");
  if (input.role == Place::Role::inserted)
    return fmt::format("{}_{}", plain_name(input.table.name), input.position + 1);
  const bool is_function =
      !input.function.empty() && input.function != "values" && input.function != "cast";
  return is_function ? plain_name(input.function) + "_argument" : "value";
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain;
  while (!name.empty() && plain.size() < longest_name) {
    const auto continues = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; };
    const std::size_t length =
        std::find_if_not(name.begin() + 1, name.end(), continues) - name.begin();
    const std::string_view character = name.substr(0, length);
    name.remove_prefix(length);
    if (is_ascii(character[0]) ? is_letter(character[0]) || is_digit(character[0])
                               : !is_invisible(character)) {
      plain += character;
    } else if (!plain.empty() && plain.back() != '_') {
      plain += '_';
    }
  }
  if (ends_with(plain, "_")) plain.pop_back();
  return plain.empty() || is_digit(plain[0]) ? "x" + plain : plain;
}

void name_script(Draft& draft, std::set<std::string>& taken) {
  Strings writes;
  Strings reads;
  for (std::size_t step = 0; step < draft.outlines.size(); ++step) {
    if (draft.shape.steps[step].form->kind != Form::Kind::work) continue;
    const Outline& outline = draft.outlines[step];
    const bool only_reads = outline.verb == "select" || outline.verb == "lock";
    add_once(only_reads ? reads : writes,
             to_lower(plain_name(outline.verb + " " + outline.table.name)));
  }
  std::string name;
  int actions = 0;
  for (const std::string& action : writes.empty() ? reads : writes) {
    if (++actions > 2 && name.size() + action.size() > usual_name) break;
    name += (name.empty() ? "" : "_") + action;
  }
  draft.name = unused_name(name, taken);
}

void name_variables(Draft& draft) {
  // pgconc sets these itself.
  std::set<std::string> taken = {"client_id", "random_seed", "default_seed", "scale", "rows"};
  std::map<std::string, std::set<std::string>> tables;
  for (const std::string& name : taken) tables[name].insert("");
  for (const Variable& variable : draft.variables) {
    const Input& input = draft.inputs[variable.input];
    if (variable.is_returned) {
      taken.insert(variable.name);
    } else {
      tables[wish_of(input)].insert(input.table.name);
    }
  }
  for (Variable& variable : draft.variables) {
    if (variable.is_returned) continue;
    const Input& input = draft.inputs[variable.input];
    std::string wish = wish_of(input);
    if (tables[wish].size() > 1 && !input.table.name.empty())
      wish.insert(0, plain_name(input.table.name) + "_");
    for (const Amendment& amendment : draft.amendments) {
      if (!amendment.prefix.empty() && starts_with(wish + "_", amendment.prefix))
        wish.insert(0, "logged_");
    }
    variable.name = unused_name(wish, taken);
  }
}

}  // namespace pgconc::import
