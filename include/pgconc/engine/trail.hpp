#pragma once

#include <array>
#include <atomic>

#include "pgconc/engine/sender.hpp"
#include "pgconc/results/blocking.hpp"

namespace pgconc::engine {

/// The latest statements of one connection. The server's own view cannot tell two scripts with the
/// same SQL apart. One thread writes it, and any may read it; a reader may be a statement behind.
class Trail {
 public:
  explicit Trail(const std::vector<WorkloadStatement>& all) : statements(all) {}

  /// Only a statement that could be part of a deadlock is worth the clock's time.
  void begin(std::size_t statement, bool is_timed) {
    Entry& entry = entries_[count_.load(relaxed) % entries_.size()];
    entry.statement.store(statement, relaxed);
    entry.sent.store(is_timed ? Clock::now() : TimePoint(), relaxed);
    entry.answered.store(TimePoint::max(), relaxed);
    count_.store(count_.load(relaxed) + 1, relaxed);
  }
  void end() {
    Entry& entry = entries_[(count_.load(relaxed) - 1) % entries_.size()];
    entry.answered.store(entry.sent.load(relaxed) == TimePoint() ? TimePoint() : Clock::now(),
                         relaxed);
  }

  /// The latest first.
  std::vector<std::size_t> recent() const;
  /// The statement whose wait has just ended, or still lasts. Of a pipeline it knows none.
  std::optional<std::size_t> longest_lately() const;
  /// How long the latest statement has taken so far, if it is timed.
  std::optional<double> latest_ms() const;

  const std::vector<WorkloadStatement>& statements;
  std::atomic<int> pid{0};
  std::string role = "load";  ///< as `results::Party` has it; set before the run

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;

  struct Entry {
    std::atomic<std::size_t> statement{0};
    std::atomic<TimePoint> sent{TimePoint()};
    std::atomic<TimePoint> answered{TimePoint()};
  };

  std::array<Entry, 4> entries_;
  std::atomic<std::size_t> count_{0};
};

using Trails = std::vector<const Trail*>;

/// Null if none has it.
const Trail* trail_of(const Trails& trails, std::int64_t pid);

/// Its script and line.
results::Party party_at(const WorkloadStatement& statement, const std::string& role);

/// From the server's account of a deadlock, in any language, which `victim` got for its statement.
results::Blocking deadlock_in(std::string_view detail, std::string_view context,
                              const Trail& victim, std::size_t statement, const Trails& others);

}  // namespace pgconc::engine
