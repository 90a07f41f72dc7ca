#pragma once

#include <map>

#include "pgconc/results/events.hpp"

namespace pgconc::workloads {

/// Ids that mostly follow one another. Its size grows with the gaps between them alone.
class IdSet {
 public:
  /// `id` must be new to it.
  void add(std::int64_t id) {
    auto next = lasts_.upper_bound(id);
    const auto before = next == lasts_.begin() ? lasts_.end() : std::prev(next);
    const auto own = before != lasts_.end() && before->second + 1 == id
                         ? before
                         : lasts_.emplace_hint(next, id, id);
    own->second = id;
    if (next == lasts_.end() || next->first != id + 1) return;
    own->second = next->second;
    lasts_.erase(next);
  }

  std::size_t range_count() const { return lasts_.size(); }

  /// The lowest first.
  std::vector<results::IdRange> ranges() const {
    std::vector<results::IdRange> all;
    all.reserve(lasts_.size());
    for (const auto& [first, last] : lasts_) all.push_back({first, last});
    return all;
  }

 private:
  std::map<std::int64_t, std::int64_t> lasts_;  ///< by the firsts of their ranges
};

/// Those of `ranges` that are not in `others`. Both are in order, and so is the result.
inline std::vector<results::IdRange> ranges_beyond(const std::vector<results::IdRange>& ranges,
                                                   const std::vector<results::IdRange>& others) {
  std::vector<results::IdRange> beyond;
  auto other = others.begin();
  for (results::IdRange rest : ranges) {
    while (other != others.end() && other->last < rest.first) ++other;
    for (auto cut = other; cut != others.end() && cut->first <= rest.last; ++cut) {
      if (cut->first > rest.first) beyond.push_back({rest.first, cut->first - 1});
      rest.first = cut->last + 1;
    }
    if (rest.first <= rest.last) beyond.push_back(rest);
  }
  return beyond;
}

inline std::int64_t count_of(const std::vector<results::IdRange>& ranges) {
  std::int64_t count = 0;
  for (const results::IdRange& range : ranges) count += range.last - range.first + 1;
  return count;
}

}  // namespace pgconc::workloads
