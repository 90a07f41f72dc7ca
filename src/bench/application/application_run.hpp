#pragma once

#include <condition_variable>

#include "../run/measure.hpp"
#include "pgconc/app/http.hpp"
#include "request_counter.hpp"
#include "routes.hpp"
#include "traffic_copies.hpp"

namespace pgconc::bench {

/// One run of the application, behind a front that times its requests. Every call may throw
/// `RunError` or `Interrupted`.
class ApplicationRun {
 public:
  /// Returns once the application answers. `client_id` is the latest that was given out.
  ApplicationRun(const ForeignRun& run, const app::Commands& commands, Routes& routes,
                 std::int64_t& client_id);
  ~ApplicationRun();

  /// Call once. The warm-up begins with the first request, since the traffic may be slow to start.
  results::Measurement measure();

  const TrafficCopies::Endings& endings() const { return copies_.endings(); }

 private:
  struct Conflicts {
    std::int64_t serialization_failures = 0;
    std::int64_t deadlocks = 0;
    std::int64_t all() const { return serialization_failures + deadlocks; }
  };
  enum class Stage : std::uint8_t { open, draining, cancelled };

  Conflicts conflicts() const;
  void handle(const app::HttpRequest& request, const app::Front::Forward& forward);
  void tend();
  void tend_until(TimePoint time);
  void await_first_request();
  void drain();

  const ForeignRun& run_;
  Mutex mutex_;
  std::condition_variable request_ended_;
  Routes& routes_ GUARDED_BY(mutex_);
  RequestCounter counter_ GUARDED_BY(mutex_);
  Stage stage_ GUARDED_BY(mutex_) = Stage::open;
  std::int64_t in_flight_ GUARDED_BY(mutex_) = 0;
  std::atomic<bool> has_request_ = false;
  std::atomic<bool> has_written_ = false;  ///< a request that is meant to write has succeeded
  std::atomic<bool> has_odd_failure_ = false;
  bool has_shown_output_ = false;
  TimePoint next_progress_ = TimePoint::max();
  app::Application application_;
  app::Proxy for_traffic_;
  std::optional<app::Front> front_;
  TrafficCopies copies_;
};

}  // namespace pgconc::bench
