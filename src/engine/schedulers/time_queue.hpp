#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "pgconc/base/clock.hpp"

namespace pgconc::engine {

/// Items by time: the earliest first, and among equals in order of arrival.
template <typename Item>
class TimeQueue {
 public:
  void reserve(std::size_t size) { heap_.reserve(size); }
  void clear() { heap_.clear(); }
  bool empty() const { return heap_.empty(); }
  std::size_t size() const { return heap_.size(); }
  TimePoint next_time() const { return empty() ? TimePoint::max() : heap_.front().time; }
  bool has_due(TimePoint now) const { return !empty() && heap_.front().time <= now; }

  void push(TimePoint time, Item* item) {
    heap_.push_back({time, arrivals_++, item});
    std::push_heap(heap_.begin(), heap_.end(), later);
  }
  Item* pop() {
    std::pop_heap(heap_.begin(), heap_.end(), later);
    Item* const item = heap_.back().item;
    heap_.pop_back();
    return item;
  }

 private:
  struct Entry {
    TimePoint time;
    std::uint64_t order;
    Item* item;
  };
  static bool later(const Entry& a, const Entry& b) {
    return a.time != b.time ? a.time > b.time : a.order > b.order;
  }
  std::vector<Entry> heap_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace pgconc::engine
