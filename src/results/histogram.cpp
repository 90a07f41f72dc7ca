#include "pgconc/results/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace pgconc::results {

Histogram::Histogram(const Sparse& sparse) {
  for (const auto& [lowest, count] : sparse.buckets) {
    // These come from a file, which may be damaged.
    const std::int64_t room = std::numeric_limits<std::int64_t>::max() - count_;
    if (lowest >= 0 && count > 0 && count <= room) add(index_of(lowest), count);
  }
  if (empty()) return;
  sum_ = sparse.sum_ns;
  min_ = sparse.min_ns;
  max_ = std::max(sparse.min_ns, sparse.max_ns);
}

Histogram::Sparse Histogram::sparse() const {
  if (empty()) return {};
  Sparse sparse{min_, max_, sum_, {}};
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] > 0) sparse.buckets.emplace_back(lowest_in(first_ + i), counts_[i]);
  }
  return sparse;
}

void Histogram::merge(const Histogram& other) {
  for (std::size_t i = 0; i < other.counts_.size(); ++i) {
    if (other.counts_[i] > 0) add(other.first_ + i, other.counts_[i]);
  }
  sum_ += other.sum_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
}

void Histogram::merge_lower_bounds(const Histogram& bounds) {
  if (bounds.empty()) return;
  if (empty()) return merge(bounds);
  const Histogram known = *this;
  merge(bounds);
  // Up to each bucket, no larger a share of all values may lie than of the known ones.
  std::int64_t all = 0;
  std::int64_t of_known = 0;
  std::int64_t placed = 0;
  double raised = 0;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    const std::size_t index = first_ + i;
    all += counts_[i];
    if (index - known.first_ < known.counts_.size())
      of_known += known.counts_[index - known.first_];
    const long double share = static_cast<long double>(of_known) * count_ / known.count_;
    const std::int64_t allowed = share < all ? static_cast<std::int64_t>(share) : all;
    raised += static_cast<double>(allowed - placed - counts_[i]) *
              static_cast<double>(std::clamp<std::int64_t>(lowest_in(index), min_, max_));
    counts_[i] = allowed - std::exchange(placed, allowed);
  }
  min_ = known.min_;
  const auto count = static_cast<double>(count_);
  sum_ = std::min(std::max(sum_ + raised, known.sum_ / static_cast<double>(known.count_) * count),
                  static_cast<double>(max_) * count);
}

void Histogram::clear() {
  std::fill(counts_.begin(), counts_.end(), 0);
  count_ = 0;
  sum_ = 0;
  min_ = std::numeric_limits<std::int64_t>::max();
  max_ = 0;
}

Duration Histogram::mean() const {
  return Duration(std::llround(sum_ / static_cast<double>(count_)));
}

Duration Histogram::percentile(double fraction) const {
  // The small step down keeps 0.07 * 100 = 7.000000000000001 from becoming rank 8.
  const auto rank =
      static_cast<std::int64_t>(std::ceil(fraction * static_cast<double>(count_) * (1 - 1e-14)));
  if (rank <= 1) return min();
  if (rank >= count_) return max();
  std::size_t index = first_;
  for (std::int64_t seen = counts_[0]; seen < rank; seen += counts_[index - first_]) ++index;
  const std::uint64_t lowest = lowest_in(index);
  const auto middle = static_cast<std::int64_t>(lowest + (lowest_in(index + 1) - lowest) / 2);
  return Duration(std::clamp(middle, min_, max_));
}

std::uint64_t Histogram::lowest_in(std::size_t index) {
  const std::size_t shift = std::max(index / per_doubling, std::size_t{1}) - 1;
  return (index - shift * per_doubling) << shift;
}

void Histogram::widen(std::size_t index) {
  const std::size_t start = index / per_doubling * per_doubling;
  if (counts_.empty()) first_ = start;
  if (start < first_) {
    counts_.insert(counts_.begin(), first_ - start, 0);
    first_ = start;
  } else {
    counts_.resize(start + per_doubling - first_);
  }
}

}  // namespace pgconc::results
