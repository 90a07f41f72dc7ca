#pragma once

#include "pgconc/observe/observe.hpp"
#include "prepared_query.hpp"

namespace pgconc::observe {

/// Finds out whom the backends wait for, on the sampler's thread. Its calls throw as
/// `db::Session::query` does.
class Blockers {
 public:
  /// `chosen` is the condition on pg_stat_get_activity for the backends that are sampled.
  Blockers(db::Session& session, const ObservedRun& subject, const std::string& chosen);

  /// Follows a few of the `waiting` backends to the heads of their queues. `tables` has, by
  /// backend, the table that it waits on, or else those that it could be waiting on.
  void poll(std::int64_t waiting, const std::map<std::int64_t, Strings>& tables);
  void poll_snapshots();

  void finish(results::Observation& observation) const;

 private:
  struct Backend {
    Sighting sighting;
    std::vector<std::int64_t> holders;
    std::string event;
    std::string state;
    std::string application;
    bool is_chosen = false;
    bool lingers = false;  ///< it is idle, or has been in the way for a while
  };
  using Backends = std::map<std::int64_t, Backend>;

  static const Backend* next_after(const std::vector<const Backend*>& path,
                                   const Backends& backends);
  results::Party party_of(const Backend& backend, const std::string& lock = "",
                          const std::string& table = "") const;
  std::optional<results::Blocking> trace(const Backend& waiter, const Backends& backends,
                                         const std::string& table) const;

  Identify identify_;
  PreparedQuery chains_;
  PreparedQuery snapshots_;
  std::vector<results::Blocking> blocking_;
  std::map<std::string, TimePoint> heads_;  ///< since when each transaction has blocked others
  double remainder_ = 0;                    ///< of the weights, which counts leave out
  std::optional<results::OldSnapshot> old_snapshot_;
};

/// Of a list with spaces.
std::vector<std::int64_t> pids_in(const std::string& list);

}  // namespace pgconc::observe
