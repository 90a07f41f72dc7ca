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

std::size_t mode_in(const db::Rows& rows, std::size_t row) {
  return std::min(position_in(modes, rows.text(row, lock_mode)), std::size(modes) - 1);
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
    const db::Rows rows = session_.query(fmt::format(locks_sql, pid_));
    if (statements_.empty()) return;
    follow_own(rows, Clock::now());
    follow_waiters(rows);
  } catch (const db::SqlError&) {
    // That, or a server that only speaks the protocol.
  }
}

void EventLocks::follow_own(const db::Rows& rows, TimePoint now) {
  const TimePoint before = std::exchange(last_look_, now);
  const TimePoint between = before + (now - before) / 2;
  std::map<Key, Lock> gone = std::exchange(locks_, {});
  std::vector<Lock*> fresh;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    if (rows.integer(i, backend) != pid_) continue;
    const Key key{rows.text(i, object), mode_in(rows, i)};
    locks_.insert(gone.extract(key));
    // A statement asks for most of its locks as it starts.
    const auto [entry, is_new] =
        locks_.try_emplace(key, Lock{statements_.size() - 1, rows.text(i, lock_type),
                                     rows.integer(i, relation_oid), key.second, before});
    Lock& lock = entry->second;
    if (rows.is_true(i, is_granted) && !lock.granted) lock.granted = is_new ? before : between;
    if (is_new && lock.type == "relation") fresh.push_back(&lock);
  }
  for (auto& entry : gone) release(entry.second, between);
  if (!fresh.empty()) describe(fresh);
}

/// This session sees the relations as they were before the transaction, and none that it created.
void EventLocks::describe(const std::vector<Lock*>& locks) {
  Strings numbers;
  for (const Lock* lock : locks) numbers.push_back(std::to_string(lock->relation));
  const db::Rows rows = session_.query(fmt::format(
      "SELECT oid, oid::regclass, relkind IN ('r', 'p', 'm', 'v', 'f') AND oid >= 16384, "
      "relfilenode FROM pg_class WHERE oid IN ({})",
      join(numbers, ", ")));
  std::map<std::int64_t, std::size_t> places;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) places[rows.integer(i)] = i;
  for (Lock* lock : locks) {
    const auto place = places.find(lock->relation);
    if (place == places.end()) continue;
    lock->record.table = rows.text(place->second, 1);
    lock->is_table = rows.is_true(place->second, 2);
    if (lock->is_table && modes[lock->mode] == "AccessExclusiveLock")
      files_.try_emplace(lock->relation, lock->record.table, rows.integer(place->second, 3));
  }
}

/// A wait for a row is one for a transaction, and names no table. Null if it has locked no rows.
EventLocks::Lock* EventLocks::lock_on_awaited_rows(const db::Rows& rows) {
  std::set<std::int64_t> queued_on;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    if (rows.text(i, lock_type) == "tuple") queued_on.insert(rows.integer(i, relation_oid));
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

void EventLocks::follow_waiters(const db::Rows& rows) {
  std::multimap<std::int64_t, Lock*> unnamed;
  std::optional<Lock*> on_rows;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    const std::int64_t waiter = rows.integer(i, backend);
    if (waiter == pid_ || rows.is_true(i, is_granted)) continue;
    const std::string awaited = rows.text(i, object);
    for (auto own = locks_.lower_bound({awaited, 0});
         own != locks_.end() && own->first.first == awaited; ++own) {
      Lock* lock = &own->second;
      if (conflicts[lock->mode][mode_in(rows, i)] != 'X') continue;
      if (lock->type == "transactionid" && lock->granted) {
        if (!on_rows) on_rows = lock_on_awaited_rows(rows);
        lock = *on_rows;
        if (lock != nullptr) lock->record.blocks_rows = true;
      }
      if (lock != nullptr && lock->waiters.insert(waiter).second) unnamed.emplace(waiter, lock);
    }
  }
  if (unnamed.empty()) return;
  Strings pids;
  for (const auto& entry : unnamed) pids.push_back(std::to_string(entry.first));
  const db::Rows waiters = session_.query(
      fmt::format("SELECT pid, query FROM pg_stat_get_activity(NULL) WHERE pid IN ({}) AND "
                  "backend_type = 'client backend' AND wait_event_type = 'Lock'",
                  join(pids, ", ")));
  for (std::size_t i = 0; i < waiters.rows.size(); ++i) {
    const results::Party party =
        identify_({waiters.integer(i), waiters.text(i, 1), true}).value_or(results::Party());
    if (party.role != "load") continue;
    for (auto [entry, end] = unnamed.equal_range(waiters.integer(i)); entry != end; ++entry)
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
  Strings numbers;
  for (const auto& entry : files_) numbers.push_back(std::to_string(entry.first));
  const db::Rows rows = ask(fmt::format(
      "SELECT oid, relfilenode FROM pg_catalog.pg_class WHERE oid IN ({})", join(numbers, ", ")));
  Strings tables;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    auto& [name, file] = files_[rows.integer(i)];
    if (std::exchange(file, rows.integer(i, 1)) != rows.integer(i, 1)) tables.push_back(name);
  }
  return tables;
}

}  // namespace pgconc::observe
