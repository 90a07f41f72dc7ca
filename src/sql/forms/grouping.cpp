#include "parts.hpp"

namespace pgconc::sql {
namespace {

using Span = std::pair<std::ptrdiff_t, std::ptrdiff_t>;  // of parts, without the last

/// The expressions of a list, without their aliases and directions.
std::vector<Span> list_from(const Parts& parts, std::size_t start) {
  const std::size_t last = find_part(parts, start,
                                     {"from", "having", "order", "limit", "offset", "window",
                                      "union", "intersect", "except", "for", "fetch"});
  std::vector<Span> items;
  for (; start <= last; start = find_part(parts, start, {","}) + 1)
    items.emplace_back(
        start, std::min(find_part(parts, start, {",", "as", "asc", "desc", "nulls"}), last));
  return items;
}

/// Of the query that the clause at `at` belongs to. Empty for a window's or an aggregate's clause.
std::vector<Span> columns_before(const Parts& parts, std::size_t at) {
  for (int depth = 0; at-- > 0 && depth >= 0;) {
    depth += parts[at].is(")") ? 1 : parts[at].is("(") ? -1 : 0;
    if (depth != 0 || !parts[at].is("select")) continue;
    if (part_at(parts, at + 1).is("distinct")) ++at;
    if (part_at(parts, at + 1).is("on")) return {};
    return list_from(parts, at + 1);
  }
  return {};
}

}  // namespace

bool group_by_position(const Parts& parts, Strings& texts) {
  const auto begin = texts.begin();
  const auto has_variable = [&](Span span) {
    for (auto i = span.first; i < span.second; ++i) {
      const std::string& text = texts[i];
      const bool is_variable = starts_with(text, ":") || text.find("(:") != std::string::npos ||
                               text.find(" :") != std::string::npos;
      if (parts[i].holds_value() && is_variable) return true;
    }
    return false;
  };
  std::vector<Strings> keys;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const bool is_distinct_on = parts[i].is("on") && parts[i - 1].is("distinct");
    if (!is_distinct_on && !(parts[i].is("by") && parts[i - 1].is_any({"group", "order"})))
      continue;
    const std::vector<Span> columns = columns_before(parts, i);
    for (const Span& item : list_from(parts, i + (is_distinct_on ? 2 : 1))) {
      if (!has_variable(item)) continue;
      const Strings key(begin + item.first, begin + item.second);
      if (!parts[i - 1].is("order")) keys.push_back(key);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        auto [first, end] = columns[column];
        if (parts[end - 1].is("*")) break;
        // An alias with no AS.
        if (end - first > 1 && parts[end - 2].is_any({")", "end"}) && parts[end - 1].is_name() &&
            !parts[end - 1].is_any({"end", "isnull", "notnull"})) {
          --end;
        }
        if (!std::equal(key.begin(), key.end(), begin + first, begin + end)) continue;
        std::fill(begin + item.first, begin + item.second, "");
        texts[item.first] = std::to_string(column + 1);
        break;
      }
    }
  }
  return none_of(keys, [&](const Strings& key) {
    const auto first = std::search(begin, texts.end(), key.begin(), key.end());
    return key.size() > 1 && first != texts.end() &&
           std::search(first + 1, texts.end(), key.begin(), key.end()) != texts.end();
  });
}

}  // namespace pgconc::sql
