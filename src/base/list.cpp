#include "pgconc/base/list.hpp"

namespace pgconc {

Strings split_list(std::string_view text) {
  Strings items;
  for (bool more = true; more;) {
    text = trim(text);
    const bool opens = starts_with(text, "\"") || starts_with(text, "'");
    std::size_t close = opens ? text.find(text[0], 1) : std::string_view::npos;
    while (close < text.size() - 1 && text[close + 1] == text[0])
      close = text.find(text[0], close + 2);
    const std::size_t comma = text.find(',', close == std::string_view::npos ? 0 : close);
    const std::string_view item = trim(text.substr(0, comma));
    const bool strips =
        close != std::string_view::npos && close + 1 == item.size() && item[0] == '"';
    items.push_back(strips ? replace_all(item.substr(1, close - 1), "\"\"", "\"")
                           : std::string(item));
    more = comma != std::string_view::npos;
    if (more) text.remove_prefix(comma + 1);
  }
  return items;
}

std::string as_item(const std::string& text) {
  // Twice, since a quote that is left open shows only once another follows.
  if (split_list(text + "," + text) == Strings{text, text}) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string in_a_list(Strings items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

}  // namespace pgconc
