#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "pgconc/base/clock.hpp"

namespace pgconc::results {

/// A log-linear histogram of durations: 64 buckets to each doubling, so a percentile is within
/// 0.8% of the true one at any size. It holds only the doublings between its extremes, and
/// allocates only on meeting a new extreme.
class Histogram {
 public:
  /// The lowest value of a bucket in nanoseconds, and its count.
  using Bucket = std::pair<std::int64_t, std::int64_t>;

  /// All that is stored.
  struct Sparse {
    std::int64_t min_ns = 0;
    std::int64_t max_ns = 0;
    double sum_ns = 0;
    std::vector<Bucket> buckets;
  };

  Histogram() = default;
  explicit Histogram(const Sparse& sparse);
  Sparse sparse() const;

  void record(Duration duration, std::int64_t times = 1) {
    const std::int64_t value = duration.count() < 0 ? 0 : duration.count();
    add(index_of(value), times);
    sum_ += static_cast<double>(value) * static_cast<double>(times);
    if (value < min_) min_ = value;
    if (value > max_) max_ = value;
  }

  void merge(const Histogram& other);

  /// Adds values that are known only to be at least `bounds`. Each percentile becomes the higher of
  /// its values with and without them, so that no bound can lower one.
  void merge_lower_bounds(const Histogram& bounds);

  /// Forgets the values, and keeps the memory.
  void clear();

  std::int64_t count() const { return count_; }
  bool empty() const { return count_ == 0; }

  /// These need at least one value. The extremes and the mean are exact.
  Duration min() const { return Duration(min_); }
  Duration max() const { return Duration(max_); }
  Duration mean() const;

  /// The smallest value that at least `fraction` of all values do not exceed.
  Duration percentile(double fraction) const;

 private:
  static constexpr int precision_bits = 6;
  static constexpr std::size_t per_doubling = std::size_t{1} << precision_bits;

  static std::size_t index_of(std::int64_t value) {
    const auto bits = static_cast<std::uint64_t>(value);
    const int shift = 63 - __builtin_clzll(bits | per_doubling) - precision_bits;
    return shift * per_doubling + (bits >> shift);
  }
  static std::uint64_t lowest_in(std::size_t index);

  void add(std::size_t index, std::int64_t count) {
    if (index - first_ >= counts_.size()) widen(index);  // below `first_` wraps around
    counts_[index - first_] += count;
    count_ += count;
  }
  void widen(std::size_t index);

  std::size_t first_ = 0;
  std::vector<std::int64_t> counts_;
  std::int64_t count_ = 0;
  double sum_ = 0;
  std::int64_t min_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t max_ = 0;
};

}  // namespace pgconc::results
