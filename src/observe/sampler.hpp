#pragma once

#include <future>
#include <set>
#include <thread>

#include "blockers.hpp"
#include "pgconc/observe/machine.hpp"
#include "pgconc/observe/observe.hpp"
#include "poll_totals.hpp"

namespace pgconc::observe {

/// What the polls of locks found, by the table's number. Every locked one has an entry.
using Locks = std::map<std::int64_t, results::TableActivity>;

/// Of a backend whose state, type of wait and wait are in the columns from `first` on. Nothing if
/// it is idle outside a transaction.
std::optional<results::Wait> wait_of(const db::Record& backend, std::size_t first);

/// Polls the server from a thread of its own. Each poll is a transaction, since the server freezes
/// its view of the backends within one.
class Sampler {
 public:
  /// An empty `subject` means every other client. `session` is the sampler's until it is halted.
  /// Polls once, to warm the server's caches. Throws as `db::Session::query` does.
  Sampler(db::Session& session, const ObservedRun& subject, std::optional<Duration> interval);
  ~Sampler() { halt(); }

  /// `after_poll` is called on the sampler's thread, and may use its session.
  void launch(const Period& period, std::function<void()> after_poll = {});
  /// Waits so long at most. True once the period is over, or polling has failed or was halted.
  bool await_end(Duration patience) const { return !ended_.sleep_for(patience); }
  void halt();

  /// These are for after `halt`. `length` is that of the period as it turned out.
  void finish(Duration length, results::Observation& observation, results::Timeline& timeline,
              Strings& notes);
  const Locks& locks() const { return locks_; }
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  void run();
  void poll_until_halted();
  Poll poll_activity();
  void poll_locks(const results::Waits& waits);
  void meet_relations(const db::Records& rows, std::size_t column);
  void poll_checkpoints(Duration offset);

  db::Session& session_;
  std::optional<Duration> interval_;
  std::optional<PreparedQuery> activity_query_;
  std::optional<PreparedQuery> locks_query_;
  std::int64_t backends_ = 0;  ///< that the last poll found, idle ones included

  Period period_;
  std::promise<void> launch_;
  bool launched_ = false;
  std::function<void()> after_poll_;
  Stop halt_;
  Stop ended_;

  PollTotals totals_;
  std::set<std::int64_t> relations_;
  Locks locks_;
  std::map<std::int64_t, std::string> table_names_;
  std::optional<Blockers> blockers_;  ///< none once the server has refused its queries
  std::int64_t lock_samples_ = 0;
  std::int64_t lock_polls_ = 0;
  std::optional<std::int64_t> checkpoints_;
  std::vector<double> checkpoints_ms_;
  bool met_hidden_ = false;
  bool met_untracked_ = false;
  Duration cpu_{};
  Ticks ticks_before_;
  Ticks ticks_after_;
  std::optional<std::string> failure_;
  std::thread thread_;
};

}  // namespace pgconc::observe
