#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <vector>

/// Algorithms on whole containers, which the standard library has only from C++20 on.
namespace pgconc {

template <typename Range, typename Predicate>
bool any_of(Range&& range, const Predicate& holds) {
  return std::any_of(std::begin(range), std::end(range), holds);
}

template <typename Range, typename Predicate>
bool all_of(Range&& range, const Predicate& holds) {
  return std::all_of(std::begin(range), std::end(range), holds);
}

template <typename Range, typename Predicate>
bool none_of(Range&& range, const Predicate& holds) {
  return !any_of(range, holds);
}

template <typename Range, typename Predicate>
std::ptrdiff_t count_if(const Range& range, const Predicate& holds) {
  return std::count_if(std::begin(range), std::end(range), holds);
}

/// A pointer to the first item for which it holds, or null.
template <typename Range, typename Predicate>
auto* first_where(Range& range, const Predicate& holds) {
  const auto found = std::find_if(std::begin(range), std::end(range), holds);
  return found == std::end(range) ? nullptr : &*found;
}

/// The size of `range` if the item is not there.
template <typename Range, typename Item>
std::size_t position_in(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) - std::begin(range);
}

template <typename Range, typename Item>
bool contains(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

/// Appends `item` unless it is already there.
template <typename Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (!contains(items, item)) items.push_back(item);
}

template <typename Range, typename Predicate>
void erase_if(Range& range, const Predicate& holds) {
  range.erase(std::remove_if(range.begin(), range.end(), holds), range.end());
}

/// The least key first. Items with equal keys keep their order.
template <typename Range, typename Key>
void sort_by(Range& range, const Key& key) {
  std::stable_sort(range.begin(), range.end(),
                   [&](const auto& a, const auto& b) { return key(a) < key(b); });
}

/// An iterator to the first item with the greatest key.
template <typename Range, typename Key>
auto greatest_by(const Range& range, const Key& key) {
  return std::max_element(range.begin(), range.end(),
                          [&](const auto& a, const auto& b) { return key(a) < key(b); });
}

/// The items with equal keys, in the order in which each key first appears.
template <typename Item, typename Key>
std::vector<std::vector<Item>> grouped_by(const std::vector<Item>& items, const Key& key) {
  std::vector<std::vector<Item>> groups;
  std::map<decltype(key(items[0])), std::size_t> positions;
  for (const Item& item : items) {
    const auto [entry, is_new] = positions.emplace(key(item), groups.size());
    (is_new ? groups.emplace_back() : groups[entry->second]).push_back(item);
  }
  return groups;
}

/// Of an even number, the upper one. There must be a value.
template <typename Value>
Value middle_value(std::vector<Value> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace pgconc
