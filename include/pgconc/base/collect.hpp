#pragma once

#include <functional>

#include "pgconc/base/text.hpp"

/// Makes lists from lists. A function of an item may also be a pointer to one of its members.
namespace pgconc {

template <typename Range, typename Make>
auto mapped(const Range& range, const Make& make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *std::begin(range)))>> made;
  made.reserve(std::size(range));
  for (const auto& item : range) made.push_back(std::invoke(make, item));
  return made;
}

template <typename Item, typename Predicate>
std::vector<Item> filtered(const std::vector<Item>& items, const Predicate& holds) {
  std::vector<Item> kept;
  std::copy_if(items.begin(), items.end(), std::back_inserter(kept),
               [&](const Item& item) { return std::invoke(holds, item); });
  return kept;
}

template <typename Item>
std::vector<const Item*> pointers_to(const std::vector<Item>& items) {
  return mapped(items, [](const Item& item) { return &item; });
}

/// The first of each, for short lists.
template <typename Item>
std::vector<Item> without_repeats(const std::vector<Item>& items) {
  std::vector<Item> kept;
  for (const Item& item : items) add_once(kept, item);
  return kept;
}

template <typename Range, typename Read>
auto sum_of(const Range& range, const Read& read) {
  std::decay_t<decltype(std::invoke(read, *std::begin(range)))> sum{};
  for (const auto& item : range) sum += std::invoke(read, item);
  return sum;
}

template <typename Item, typename Other>
void append(std::vector<Item>& items, std::vector<Other> more) {
  std::move(more.begin(), more.end(), std::back_inserter(items));
}

/// Beyond `most` items, `rest` stands for the others, with their number in place of "{}".
inline Strings first_few(Strings items, std::size_t most, std::string_view rest = "and {} more") {
  if (const std::size_t count = items.size(); count > most) {
    items.resize(most);
    items.push_back(replace_all(rest, "{}", std::to_string(count - most)));
  }
  return items;
}

/// Joins those that are not empty.
inline std::string join_given(const Strings& parts, std::string_view separator) {
  return join(filtered(parts, std::not_fn(&std::string::empty)), separator);
}

}  // namespace pgconc
