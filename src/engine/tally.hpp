#pragma once

#include "pgconc/engine/engine.hpp"
#include "series.hpp"

namespace pgconc::engine {

/// A transaction at its end.
struct Ending {
  std::int64_t results::Counters::*counter = &results::Counters::committed;
  std::size_t kind = 0;
  TimePoint time;  ///< decides the phase in which it counts
  Duration latency{};
  Duration service{};
  Duration pool_wait{};
};

/// The accounts of one connection (threads) or one loop (event loop). Only one thread uses it at
/// a time; it is aligned so that two never share a cache line.
class alignas(64) Tally {
 public:
  struct Setup {
    const Window* window = nullptr;
    Series* series = nullptr;  ///< null in a run by count
    std::size_t kinds = 1;
    std::size_t timed_statements = 0;
    std::int64_t weight = 1;  ///< business transactions in each one that is counted
  };
  explicit Tally(const Setup& setup);

  void count_ending(const Ending& ending);
  void count_retry(std::size_t kind, const ServerError& error, TimePoint time);
  void count_error(const ServerError& error, std::string_view where, TimePoint time);
  void count_cancelled() { counts_.run.cancelled += weight_; }
  void count_backlog() { ++counts_.run.backlog; }

  bool times_statements() const { return !counts_.statements.empty(); }
  void count_statement(std::size_t statement, TimePoint sent, TimePoint answered);

  /// Notes that some client was busy until `time`.
  void extend_to(TimePoint time) { last_activity_ = std::max(last_activity_, time); }
  TimePoint last_activity() const { return last_activity_; }

  /// Adds these accounts to the run's, once the workers are done.
  void merge_into(results::Measurement& total);

 private:
  /// Applies `change` to each set of counters that covers `time`.
  template <typename Change>
  void count(std::size_t kind, TimePoint time, const Change& change);
  void hand_in_slice();

  const Window& window_;
  Series* series_;
  std::int64_t weight_;
  results::Measurement counts_;
  TimePoint last_activity_;
  Slice slice_;
  std::size_t slice_index_ = 0;
};

}  // namespace pgconc::engine
