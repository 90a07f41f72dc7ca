#pragma once

#include <atomic>

#include "pgconc/base/guarded.hpp"
#include "pgconc/engine/engine.hpp"

namespace pgconc::bench {

/// When an event took place. Each time is in the far future until it has come.
struct EventSpan {
  std::atomic<TimePoint> start{TimePoint::max()};
  std::atomic<TimePoint> end{TimePoint::max()};
};

/// Finds, to the millisecond, when each script had work waiting and finished none, and what each
/// event did to it.
class Stalls final : public engine::TransactionObserver {
 public:
  /// `events` must outlast it.
  Stalls(const Strings& scripts, const plan::Load& load, std::vector<const EventSpan*> events);

  void launched(const engine::Window& /*window*/) override {}
  void ended(std::size_t source, const engine::EndedTransaction& transaction) override;
  void finished(engine::RunResult& result) override;

  /// These are for after the run.
  std::vector<results::Impact> impacts_of(std::size_t event) const;
  void add_to(results::Measurement& measurement) const;

 private:
  using Batch = std::vector<engine::EndedTransaction>;
  struct alignas(64) Source {
    Batch batch;
  };
  struct Course {
    std::string name;
    std::vector<bool> waiting;  ///< these two have a mark for each millisecond
    std::vector<bool> done;
    std::vector<results::Impact> impacts;  ///< by event
  };

  void take(Batch& batch);
  std::size_t tick_of(TimePoint time) const;
  static double longest_stall(const Course& course, std::size_t from, std::size_t to);

  const TimePoint origin_ = Clock::now();
  std::vector<const EventSpan*> events_;
  std::vector<Source> sources_;
  mutable Mutex mutex_;
  std::vector<Course> courses_ GUARDED_BY(mutex_);
};

}  // namespace pgconc::bench
