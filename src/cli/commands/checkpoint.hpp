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
      : files_(output.paths(report::Format::json)), every_run_(every_run) {}

  /// Between runs. It skips its turn if saving would take more than a small share of the time.
  void save_if_due(const results::Results& results);

  /// At the end, when `Output` writes the other files. False if it could not.
  bool save_last_run(const results::Results& results);

 private:
  bool save(const results::Results& results, const Strings& files);

  Strings files_;
  bool every_run_;
  TimePoint due_;
  bool warned_ = false;
};

}  // namespace pgconc::cli
