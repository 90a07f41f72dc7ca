#pragma once

#include <optional>
#include <vector>

namespace pgconc::plan {

/// Finds the highest load that passes a test which is sometimes wrong. It keeps a belief of where
/// the limit is, and halves that with each probe, so that one misleading probe is outvoted later
/// (Horstein's probabilistic bisection). Loads are spaced by their ratios.
class CapacitySearch {
 public:
  static constexpr int most_probes = 9;
  static constexpr int most_confirmations = 6;  ///< the last is of the lowest load

  /// 0 < low < high. Loads are whole numbers, or else have three significant digits.
  CapacitySearch(double low, double high, bool is_whole);

  /// Nothing once more probes would tell little.
  std::optional<double> next_probe() const;
  /// The load to confirm. After a report that it missed, a lower one. Nothing if even the lowest
  /// has missed.
  std::optional<double> candidate() const;

  /// `ceiling` is a load above which the run has shown that nothing can pass.
  void report_probe(double load, bool passed, std::optional<double> ceiling = std::nullopt);
  void report_miss(double confirmed_load);

 private:
  void weigh(double load, bool passed);
  double quantile(double share) const;
  double rounded(double load) const;

  double low_;
  double high_;
  bool is_whole_;
  int probes_ = 0;
  int misses_ = 0;
  std::optional<double> highest_passed_;
  std::optional<double> lowest_refuted_;
  /// The first lies below the range, and the last above it.
  std::vector<double> limits_;
  std::vector<double> beliefs_;
};

/// Finds the smallest pool that passes. A pool may also be too large, so it doubles the size from
/// the lowest until one passes, and then bisects. Its calls mean what those above do.
class PoolSearch {
 public:
  PoolSearch(double low, double high) : low_(low), high_(high), too_small_(low - 1) {}

  std::optional<double> next_probe() const;
  /// After a report that it missed, a larger one.
  std::optional<double> candidate() const { return enough_; }
  void report_probe(double size, bool passed, std::optional<double> ceiling = std::nullopt);
  void report_miss(double size);

 private:
  double low_;
  double high_;
  double too_small_;
  std::optional<double> enough_;
  int misses_ = 0;
};

}  // namespace pgconc::plan
