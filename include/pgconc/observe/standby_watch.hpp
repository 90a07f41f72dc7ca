#pragma once

#include "pgconc/base/guarded.hpp"
#include "pgconc/base/ticker.hpp"
#include "pgconc/observe/observe.hpp"

namespace pgconc::observe {

/// The standbys that stream from the server now. None if the server does not say.
Strings standby_names(db::Session& session);

/// Whether fewer of them stream than a synchronous commit waits for.
bool lacks_synchronous_standbys(db::Session& session);

/// Follows the standbys that a server has as it begins, on a thread and a connection of its own.
class StandbyWatch {
 public:
  /// Once one is gone it calls `on_loss`, if there is one, and from then on cancels the waits of
  /// pgconc's commits for it, which would never end. After a restart or a failover it does the same
  /// if commits wait too long for standbys to come. Throws `RunError`.
  StandbyWatch(const db::Target& target, std::function<void()> on_loss);

  /// Records the lag during `period`, or until `halt`.
  void launch(const Period& period);
  void halt();

  void finish(results::Observation& observation, results::Timeline& timeline, Strings& notes);

  /// What happened to a standby, if one is gone. Looks once more.
  std::optional<std::string> loss();

 private:
  void poll();
  void reconnect();
  std::optional<std::string> missing_standby(const db::Records& senders) const
      REQUIRES_LOCK(mutex_);
  std::optional<std::string> lasting_shortage() REQUIRES_LOCK(mutex_);
  void record(const db::Records& rows, TimePoint now) REQUIRES_LOCK(mutex_);

  Mutex mutex_;
  db::Session session_ GUARDED_BY(mutex_);
  std::function<void()> on_loss_;
  std::map<std::int64_t, std::string> names_ GUARDED_BY(mutex_);  ///< by the sender's process
  std::optional<std::string> loss_ GUARDED_BY(mutex_);
  bool is_disconnected_ GUARDED_BY(mutex_) = false;
  std::optional<TimePoint> shortage_deadline_ GUARDED_BY(mutex_);  ///< set by connecting again

  std::optional<Period> period_ GUARDED_BY(mutex_);
  results::Replication replication_ GUARDED_BY(mutex_);
  bool is_hidden_ GUARDED_BY(mutex_) = false;
  std::optional<std::int64_t> first_replayed_ GUARDED_BY(mutex_);
  std::vector<results::LagPoint> points_ GUARDED_BY(mutex_);
  std::int64_t polls_ GUARDED_BY(mutex_) = 0;
  std::int64_t polls_in_point_ GUARDED_BY(mutex_) = 1;

  std::optional<Ticker> ticker_;
};

}  // namespace pgconc::observe
