#pragma once

#include "pgconc/results/run.hpp"

namespace pgconc::bench {

/// Counts the requests of one run, as the engine counts transactions. It does no I/O, and has no
/// lock of its own.
class RequestCounter {
 public:
  struct Ended {
    std::size_t route = 0;
    int status = 0;  ///< 0 if there was no answer
    TimePoint start;
    TimePoint end;
    /// How many conflicts the proxy had seen at those two times.
    std::int64_t conflicts_at_start = 0;
    std::int64_t conflicts_at_end = 0;
    bool is_cancelled = false;
  };

  /// Until this call every request is of the warm-up.
  void measure(TimePoint start, Duration length);

  /// In the order of their ends. True if it failed, and no conflict can be the cause.
  bool count(const Ended& request);

  /// What has ended since the last call.
  results::LiveFigures take_recent(TimePoint now);

  /// `routes` are the names of all that there are so far.
  results::Measurement finish(const Strings& routes);

 private:
  bool claim_conflict(const Ended& request);

  TimePoint start_ = TimePoint::max();
  TimePoint end_ = TimePoint::max();
  results::Measurement counts_;
  results::Measurement bounds_;  ///< the times of failed requests, which might have taken longer
  std::vector<bool> claimed_;    ///< by the number of the conflict
  results::Slice recent_;
  TimePoint recent_start_;
};

}  // namespace pgconc::bench
