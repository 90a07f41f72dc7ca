#pragma once

#include "output.hpp"
#include "pgconc/base/clock.hpp"

namespace pgconc::cli {

/// Keeps the last run's file, and any `-o FILE.json`, up to date while a plan runs, so that even
/// kill -9 loses little. A failure to save is a warning, given once.
class Checkpoint {
 public:
  /// Under a launcher, which kills all ranks when one dies, `every_run` must be saved.
  explicit Checkpoint(const Output& output, bool every_run = false)
      : output_(output), every_run_(every_run) {}

  /// Between runs. It skips its turn if saving would take more than a small share of the time.
  void save_if_due(const results::Results& results);

  /// At the end: assesses the results, saves them as the last run, and writes the reports.
  Exit finish(results::Results& results);

 private:
  bool save(const results::Results& results, const Strings& files);

  const Output& output_;
  bool every_run_;
  TimePoint due_;
  bool warned_ = false;
};

}  // namespace pgconc::cli
