#include "pgconc/observe/event_locks.hpp"

#include <fmt/core.h>

namespace pgconc::observe {
namespace {

/// Its own locks, all that are awaited, and the tuple locks, which tell where rows are awaited.
constexpr const char* locks_sql = R"(
    SELECT pid, concat_ws(' ', locktype, database, relation, virtualxid, transactionid, classid, objid),
           locktype, relation, mode, granted
    FROM pg_locks WHERE mode <> 'SIReadLock' AND (pid = {} OR NOT granted OR locktype = 'tuple'))";
enum LockColumn { backend, object, lock_type, relation_oid, lock_mode, is_granted };

constexpr std::string_view modes[] = {
    "AccessShareLock", "RowShareLock",          "RowExclusiveLock", "ShareUpdateExclusiveLock",
    "ShareLock",       "ShareRowExclusiveLock", "ExclusiveLock",    "AccessExclusiveLock"};
/// The table of conflicts from PostgreSQL's manual, in that order.
constexpr std::string_view conflicts[] = {".......X", "......XX", "....XXXX", "...XXXXX",
                                          "..XX.XXX", "..XXXXXX", ".XXXXXXX", "XXXXXXXX"};

/// "ShareRowExclusiveLock", as pg_locks has it, is "SHARE ROW EXCLUSIVE".
std::string lock_mode_words(std::string_view mode) {
  std::string words;
  for (const char c : mode.substr(0, mode.rfind("Lock"))) {
    if (c < 'a' && !words.empty()) words += ' ';
    words += c < 'a' ? c : static_cast<char>(c - 'a' + 'A');
  }
  return words;
}

/// As a list in SQL.
template <typename Map>
std::string keys_of(const Map& map) {
  Strings keys;
  for (const auto& entry : map) keys.push_back(std::to_string(entry.first));
  return join(keys, ", ");
}

std::size_t mode_in(const db::Record& row) {
  return std::min(position_in(modes, row.text(lock_mode)), std::size(modes) - 1);
}

}  // namespace

EventLocks::EventLocks(const db::Target& target, int pid, Identify identify, const Stop& stop)
    : session_(target, &stop), pid_(pid), identify_(std::move(identify)) {
  session_.lift_timeouts();
  // The event may lock a catalog, and must not then wait for this.
  session_.query("SET lock_timeout = '1s'");
  look();
}

void EventLocks::begin(results::EventStatement statement) {
  statements_.push_back(std::move(statement));
  last_look_ = Clock::now();
}

void EventLocks::look() {
  try {
    const db::Records rows = session_.records(fmt::format(locks_sql, pid_));
    if (statements_.empty()) return;
    follow_own(rows, Clock::now());
    follow_waiters(rows);
  } catch (const db::SqlError&) {
    // That, or a server that only speaks the protocol.
  }
}

void EventLocks::follow_own(const db::Records& rows, TimePoint now) {
  const TimePoint before = std::exchange(last_look_, now);
  const TimePoint between = before + (now - before) / 2;
  std::map<Key, Lock> gone = std::exchange(locks_, {});
  std::multimap<std::int64_t, Lock*> fresh;
  for (const db::Record& row : rows) {
    if (row.integer(backend) != pid_) continue;
    const Key key{row.text(object), mode_in(row)};
    locks_.insert(gone.extract(key));
    // A statement asks for most of its locks as it starts.
    const auto [entry, is_new] =
        locks_.try_emplace(key, Lock{statements_.size() - 1, row.text(lock_type),
                                     row.integer(relation_oid), key.second, before});
    Lock& lock = entry->second;
    if (row.is_true(is_granted) && !lock.granted) lock.granted = is_new ? before : between;
    if (is_new && lock.type == "relation") fresh.emplace(lock.relation, &lock);
  }
  for (auto& entry : gone) release(entry.second, between);
  if (!fresh.empty()) describe(fresh);
}

/// This session sees the relations as they were before the transaction, and none that it created.
void EventLocks::describe(const std::multimap<std::int64_t, Lock*>& locks) {
  const db::Records rows = session_.records(fmt::format(
      "SELECT oid, oid::regclass, relkind IN ('r', 'p', 'm', 'v', 'f') AND oid >= 16384, "
      "relfilenode FROM pg_class WHERE oid IN ({})",
      keys_of(locks)));
  for (const db::Record& row : rows) {
    for (auto [entry, end] = locks.equal_range(row.integer()); entry != end; ++entry) {
      Lock& lock = *entry->second;
      lock.record.table = row.text(1);
      lock.is_table = row.is_true(2);
      if (lock.is_table && modes[lock.mode] == "AccessExclusiveLock")
        files_.try_emplace(lock.relation, lock.record.table, row.integer(3));
    }
  }
}

/// A wait for a row is one for a transaction, and names no table. Null if it has locked no rows.
EventLocks::Lock* EventLocks::lock_on_awaited_rows(const db::Records& rows) {
  std::set<std::int64_t> queued_on;
  for (const db::Record& row : rows) {
    if (row.text(lock_type) == "tuple") queued_on.insert(row.integer(relation_oid));
  }
  const auto rank = [&](const Lock& lock) {
    return std::tuple(queued_on.count(lock.relation), lock.mode, lock.statement);
  };
  Lock* best = nullptr;
  for (auto& [key, lock] : locks_) {
    if (lock.is_table && starts_with(modes[lock.mode], "Row") &&
        (best == nullptr || rank(lock) > rank(*best)))
      best = &lock;
  }
  return best;
}

void EventLocks::follow_waiters(const db::Records& rows) {
  std::multimap<std::int64_t, Lock*> unnamed;
  std::optional<Lock*> on_rows;
  for (const db::Record& row : rows) {
    const std::int64_t waiter = row.integer(backend);
    if (waiter == pid_ || row.is_true(is_granted)) continue;
    const std::string awaited = row.text(object);
    for (auto own = locks_.lower_bound({awaited, 0});
         own != locks_.end() && own->first.first == awaited; ++own) {
      Lock* lock = &own->second;
      if (conflicts[lock->mode][mode_in(row)] != 'X') continue;
      if (lock->type == "transactionid" && lock->granted) {
        if (!on_rows) on_rows = lock_on_awaited_rows(rows);
        lock = *on_rows;
        if (lock != nullptr) lock->record.blocks_rows = true;
      }
      if (lock != nullptr && lock->waiters.insert(waiter).second) unnamed.emplace(waiter, lock);
    }
  }
  if (unnamed.empty()) return;

  const db::Records waiters = session_.records(
      fmt::format("SELECT pid, query FROM pg_stat_get_activity(NULL) WHERE pid IN ({}) AND "
                  "backend_type = 'client backend' AND wait_event_type = 'Lock'",
                  keys_of(unnamed)));
  for (const db::Record& row : waiters) {
    const results::Party party =
        identify_({row.integer(), row.text(1), true}).value_or(results::Party());
    if (party.role != "load") continue;
    for (auto [entry, end] = unnamed.equal_range(row.integer()); entry != end; ++entry)
      add_once(entry->second->record.blocked, party.file);
  }
}

void EventLocks::release(Lock& lock, TimePoint time) {
  results::EventStatement& statement = statements_[lock.statement];
  results::EventLock& record = lock.record;
  record.mode = lock_mode_words(modes[lock.mode]);
  record.waited_ms = to_milliseconds(lock.granted.value_or(time) - lock.asked);
  record.held_ms = to_milliseconds(time - lock.granted.value_or(time));
  statement.waited_ms += record.waited_ms;
  // A lock on an index or a catalog is told only if it was in the way.
  if (lock.is_table || lock.type == "advisory" ||
      (!record.table.empty() && !record.blocked.empty()))
    statement.locks.push_back(std::move(record));
}

void EventLocks::release_all() {
  const TimePoint now = Clock::now();
  for (auto& entry : std::exchange(locks_, {})) release(entry.second, now);
  files_.clear();
}

Duration EventLocks::waiting_time() const {
  const auto* const awaited =
      first_where(locks_, [](const auto& entry) { return !entry.second.granted; });
  return awaited == nullptr ? Duration::zero() : last_look_ - awaited->second.asked;
}

Strings EventLocks::rewritten(const std::function<db::Rows(const std::string&)>& ask) {
  if (files_.empty()) return {};

  const db::Records rows = db::records_of(ask(fmt::format(
      "SELECT oid, relfilenode FROM pg_catalog.pg_class WHERE oid IN ({})", keys_of(files_))));
  Strings tables;
  for (const db::Record& row : rows) {
    auto& [name, file] = files_[row.integer()];
    if (std::exchange(file, row.integer(1)) != row.integer(1)) tables.push_back(name);
  }
  return tables;
}

}  // namespace pgconc::observe
