#pragma once

#include <map>
#include <optional>
#include <vector>

namespace pgconc::plan {

/// Looks for the value in a range that gives the most throughput, in at most `most_probes` values.
///
/// It asks for them in heats, whose runs are to be interleaved. The first scans the range. Each
/// later one has the leaders run again beside new values around the best, so that no lucky run
/// decides, and a machine that has drifted meanwhile favours neither old values nor new.
class ValueSearch {
 public:
  static constexpr std::size_t most_probes = 12;
  /// In all heats together, since the two leaders run again in the second and the third.
  static constexpr int most_entries = most_probes + 4;

  ValueSearch(double low, double high, bool whole_numbers);

  /// Empty when the search is over.
  const std::vector<double>& heat() const { return heat_; }

  /// The throughputs of each value's runs in this heat; none for a value that is unacceptable.
  void report(const std::map<double, std::vector<double>>& throughputs);

  /// Nothing if no value was acceptable.
  std::optional<double> best() const;

 private:
  struct Probe {
    double place = 0;  ///< from 0 to 1
    bool is_out = false;
    double log_sum = 0;  ///< of its throughputs, less their heats' drift
    std::size_t runs = 0;

    double score() const { return log_sum / static_cast<double>(runs); }
  };

  double value_at(double place) const;
  void add_probe(double place);
  std::vector<double> ranking() const;
  void plan_heat();

  double low_;
  double high_;
  bool whole_numbers_;
  std::map<double, Probe> probes_;  ///< by value
  std::vector<double> heat_;
  int heats_ = 1;
};

}  // namespace pgconc::plan
