#pragma once

#include <atomic>
#include <deque>

#include "pgconc/base/guarded.hpp"
#include "pgconc/engine/engine.hpp"
#include "series.hpp"

namespace pgconc::engine {

/// A transaction at its end.
struct RecordedEnd {
  std::int64_t results::Counters::*counter = &results::Counters::committed;
  std::size_t kind = 0;
  TimePoint time;  ///< decides the phase in which it counts
  Duration latency{};
  Duration service{};
  Duration pool_wait{};
  bool met_conflict = false;
};

/// The accounts of one connection (threads) or one loop (event loop). Only one thread uses it at
/// a time; it is aligned so that two never share a cache line.
class alignas(64) Recorder {
 public:
  struct Setup {
    const Window* window = nullptr;
    Duration length{};  ///< of the window; zero in a run by count
    std::size_t kinds = 1;
    std::size_t timed_statements = 0;
    std::int64_t weight = 1;  ///< business transactions in each one that is counted
    const std::vector<TransactionObserver*>* observers = nullptr;
  };
  Recorder(const Setup& setup, std::size_t number, SharedSeries& series,
           SharedSeries& series_of_bounds);

  void count_start() {
    started_.store(started_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  void count_ending(const RecordedEnd& ending);
  /// Transactions that were due, and had waited so long for a client or a connection when the
  /// window closed.
  void count_unstarted(Duration waited, std::int64_t count = 1);
  void count_retry(std::size_t kind, const ServerError& error, TimePoint time);
  /// `statement` is null if the connection was lost.
  void count_error(const ServerError& error, const WorkloadStatement* statement, TimePoint time);
  void count_unexpected(std::size_t kind, TimePoint time);
  /// `tag` is the server's, as "UPDATE 0".
  void count_rows(std::size_t statement, sql::RowUse use, std::string_view tag);
  void count_deadlock(const results::Blocking& deadlock) { add(counts_.deadlocks, {deadlock}); }
  results::Incidents& incidents() { return counts_.run; }
  std::int64_t weight() const { return weight_; }
  void note(const std::string& text) { add_once(counts_.notes, text); }

  void count_connecting(TimePoint start, TimePoint end);
  void count_ended_client(const std::string& cause) { counts_.ended_clients.push_back(cause); }

  bool is_observed() const { return !observers_.empty(); }
  void tell(const EndedTransaction& transaction) const;
  void tell(const Setback& setback) const;

  bool times_statements() const { return !counts_.statements.empty(); }
  void count_statement(std::size_t statement, TimePoint sent, TimePoint answered);

 private:
  friend class Recorders;

  /// Applies `change` to each set of counters that covers `time`.
  template <typename Change>
  void count(std::size_t kind, TimePoint time, const Change& change) REQUIRES_LOCK(slices_mutex_);

  const Window& window_;
  std::int64_t weight_;
  std::vector<TransactionObserver*> observers_;
  std::size_t number_;
  results::Measurement counts_;
  std::atomic<std::int64_t> started_{0};
  Mutex slices_mutex_;  ///< contended only while the live figures are taken
  SliceBuffer slice_ GUARDED_BY(slices_mutex_);
  TimePoint last_ending_;

  // A transaction that failed, or never started, would have taken at least as long to get done.
  // Its times are kept apart as lower bounds, which can raise a percentile but never lower one.
  results::Measurement bounds_;
  SliceBuffer slice_of_bounds_ GUARDED_BY(slices_mutex_);
};

/// All the recorders of a run.
class Recorders {
 public:
  explicit Recorders(const Recorder::Setup& setup)
      : setup_(setup), series_(setup.length), series_of_bounds_(setup.length) {}

  Recorder& add() {
    return recorders_.emplace_back(setup_, recorders_.size(), series_, series_of_bounds_);
  }

  /// These three are for any time. The first gives all that ended since its last call.
  results::Slice take_recent();
  results::TimeSeries series_so_far();
  std::int64_t started() const;

  /// These two are for when the workers are done.
  TimePoint last_ending() const;
  results::Measurement merge();

 private:
  void hand_in();

  Recorder::Setup setup_;
  SharedSeries series_;
  SharedSeries series_of_bounds_;
  std::deque<Recorder> recorders_;
};

}  // namespace pgconc::engine
