#include "shape_name.hpp"

#include "../log/entry.hpp"
#include "outline.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t longest_name = 48;
constexpr std::size_t usual_name = 40;

/// The blocks of Unicode that hold control characters, spaces and marks that reverse text.
bool is_invisible(std::string_view character) {
  return starts_with(character, "\xC2") || starts_with(character, "\xE2") ||
         starts_with(character, "\xEF");
}

/// The kind of object, since its name is often made up for the occasion.
std::string object_of(const Parts& parts) {
  const auto found = std::find_if(parts.begin(), parts.end(), [](const FormPart& part) {
    return part.is_any({"table", "index", "view", "function", "procedure", "sequence", "schema"});
  });
  return found == parts.end() ? "" : found->text;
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

std::string shape_name(const Shape& shape) {
  Strings writes;
  Strings reads;
  Strings obstacles;
  for (const ShapeStep& step : shape.steps) {
    const Form& form = *step.form;
    if (!form.is_operation() || form.reason == Reason::unreadable) continue;
    const Outline outline(form.parts);
    const bool is_ddl = form.parts[0].is_any({"create", "alter", "drop"});
    const bool names_next = form.parts[0].is_any({"copy", "truncate", "execute"});
    const std::string action = is_ddl       ? form.parts[0].text + " " + object_of(form.parts)
                               : names_next ? outline.verb + " " + part_at(form.parts, 1).text
                                            : outline.verb + " " + outline.table.name;
    const bool only_reads = outline.verb == "select" || outline.verb == "lock";
    add_once(form.reason ? obstacles : only_reads ? reads : writes, to_lower(plain_name(action)));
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
