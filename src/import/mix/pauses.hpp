#pragma once

#include "pgconc/history/transactions.hpp"

namespace pgconc::import {

/// How long the application took between the statements of one shape's transactions. It holds its
/// locks and its snapshot meanwhile, so that decides how often transactions conflict.
class LoggedPauses {
 public:
  void add(const history::SentTransaction& sent);

  /// In microseconds: before each step, and a last one before the COMMIT. Short ones are gathered,
  /// so most are 0.
  std::vector<std::int64_t> to_replay(const history::Shape& shape) const;

  static constexpr std::size_t step_bytes = 32;

 private:
  /// The mean is what counts, and it is right even if the log's clock is coarser than the pauses.
  /// But one wait for a lock, or one cold start, must not make it.
  struct Gap {
    double sum = 0;
    double longest = 0;
    double second_longest = 0;
  };

  std::vector<Gap> gaps_;  ///< after each step
  std::int64_t transactions_ = 0;
  bool has_fractions_ = false;  ///< of seconds, in the log's times
  bool has_durations_ = false;
};

/// A line of a script, or "" for 0.
std::string pause_text(std::int64_t microseconds);

}  // namespace pgconc::import
