#include "shape_name.hpp"

#include "pgconc/base/scan.hpp"
#include "pgconc/sql/outline.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t longest_name = 48;
constexpr std::size_t usual_name = 40;

/// The blocks of Unicode that hold control characters, spaces and marks that reverse text.
bool is_invisible(std::string_view character) {
  return starts_with(character, "\xC2") || starts_with(character, "\xE2") ||
         starts_with(character, "\xEF");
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

std::string savepoint_sql(const ShapeStep& step) {
  const Form::Kind kind = step.form->kind;
  const std::string verb = kind == Form::Kind::release       ? "RELEASE "
                           : kind == Form::Kind::rollback_to ? "ROLLBACK TO "
                                                             : "";
  return verb + "SAVEPOINT s" + std::to_string(step.savepoint);
}

std::string shape_name(const Shape& shape) {
  Strings writes;
  Strings reads;
  Strings obstacles;
  for (const ShapeStep& step : shape.steps) {
    const Form& form = *step.form;
    if (!form.is_operation() || form.obstacle == sql::Obstacle::unreadable) continue;
    const sql::Outline outline(form);
    // A new object's name is often made up for the occasion.
    const std::string action =
        outline.verb + " " +
        (outline.defined_type.empty() ? outline.table.bare() : outline.defined_type);
    const bool only_reads = outline.verb == "select" || outline.verb == "lock";
    add_once(form.obstacle ? obstacles : only_reads ? reads : writes, to_lower(plain_name(action)));
  }
  Strings actions = writes.empty() ? reads : writes;
  // The first obstacle is what tells it from the scripts.
  if (!obstacles.empty()) {
    actions.resize(std::min<std::size_t>(actions.size(), 1));
    actions.push_back(obstacles.front());
  }
  std::string name;
  int count = 0;
  for (const std::string& action : actions) {
    if (++count > 2 && name.size() + action.size() > usual_name) break;
    name += (name.empty() ? "" : "_") + action;
  }
  return name;
}

}  // namespace pgconc::import
