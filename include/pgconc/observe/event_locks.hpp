#pragma once

#include <map>
#include <set>

#include "pgconc/observe/observe.hpp"

namespace pgconc::observe {

/// Follows the locks of one backend from a connection of its own, statement by statement, and sees
/// who waits for them. Its calls throw `RunError` or `Interrupted`.
class EventLocks {
 public:
  EventLocks(const db::Target& target, int pid, Identify identify, const Stop& stop);

  db::Session& session() { return session_; }

  /// A statement is about to be sent.
  void begin(results::EventStatement statement);
  /// At any time. A lock that comes and goes between two looks is missed.
  void look();
  /// The backend holds and awaits nothing any more.
  void release_all();

  /// For how long it has been waiting for a lock; zero if it is not.
  Duration waiting_time() const;

  /// The tables whose files were replaced since the last call. `ask` runs a query in the backend,
  /// since nobody else sees that before the commit.
  Strings rewritten(const std::function<db::Rows(const std::string&)>& ask);

  /// Each gets its locks when they are released.
  std::vector<results::EventStatement>& statements() { return statements_; }

 private:
  struct Lock {
    std::size_t statement = 0;
    std::string type;
    std::int64_t relation = 0;
    std::size_t mode = 0;
    TimePoint asked;
    std::optional<TimePoint> granted;
    bool is_table = false;
    results::EventLock record;
    std::set<std::int64_t> waiters;  ///< those that have been named
  };
  using Key = std::pair<std::string, std::size_t>;  ///< the object, and the mode

  void follow_own(const db::Records& rows, TimePoint now);
  void describe(const std::multimap<std::int64_t, Lock*>& locks);  ///< by their relations
  void follow_waiters(const db::Records& rows);
  Lock* lock_on_awaited_rows(const db::Records& rows);
  void release(Lock& lock, TimePoint time);

  db::Session session_;
  int pid_;
  Identify identify_;
  std::vector<results::EventStatement> statements_;
  std::map<Key, Lock> locks_;
  TimePoint last_look_;
  /// The name and the file of each table that could be rewritten.
  std::map<std::int64_t, std::pair<std::string, std::int64_t>> files_;
};

}  // namespace pgconc::observe
