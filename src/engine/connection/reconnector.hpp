#pragma once

#include <condition_variable>
#include <deque>
#include <set>

#include "../control.hpp"
#include "pgconc/base/guarded.hpp"

namespace pgconc::engine {

/// Opens broken connections again, and keeps the account of outages. It has a thread of its own,
/// since connecting blocks, and opens one at a time, which spares a server that is recovering.
/// It fails the run once it has opened none for `pq::reconnection_bound`.
class Reconnector {
 public:
  Reconnector(const Endpoint& endpoint, Control& control)
      : endpoint_(endpoint), control_(control) {}
  ~Reconnector() { halt(); }

  /// Rises with each loss. Reading it is all that a healthy run pays.
  std::uint64_t losses() const { return losses_.load(std::memory_order_relaxed); }

  /// The holder must leave a connection alone from here on, while the reconnector `has` it.
  void take(Connection& connection, TimePoint now);
  /// For one that was found closed after another's loss, and so belongs to the same outage.
  void take_idle(Connection& connection);
  bool has(const Connection& connection);

  /// Once the workers are done; then call the other two.
  void halt();
  std::vector<results::Outage> outages() const;
  std::vector<pq::Backend> lost() const;

 private:
  struct Outage {
    TimePoint start;
    std::optional<TimePoint> end;
    std::int64_t connections = 0;
    Strings causes;
  };

  bool accept(Connection& connection) REQUIRES_LOCK(mutex_);
  void begin_outage(TimePoint start) REQUIRES_LOCK(mutex_);
  void work();
  void reopen(Connection& connection, const std::vector<pq::Backend>& lost);

  const Endpoint& endpoint_;
  Control& control_;
  std::atomic<std::uint64_t> losses_{0};
  Stop halt_;

  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::set<const Connection*> held_ GUARDED_BY(mutex_);
  std::deque<Connection*> queue_ GUARDED_BY(mutex_);
  std::vector<Outage> outages_ GUARDED_BY(mutex_);
  std::vector<pq::Backend> lost_ GUARDED_BY(mutex_);
  std::size_t ended_ GUARDED_BY(mutex_) =
      0;                ///< how many of `lost_` the server has been told to end
  std::thread thread_;  ///< started by the first loss
};

}  // namespace pgconc::engine
