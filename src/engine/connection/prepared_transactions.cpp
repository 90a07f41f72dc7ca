#include "prepared_transactions.hpp"

#include <fmt/core.h>

#include "pgconc/engine/connection.hpp"

namespace pgconc::engine {

void PreparedTransactions::add(const std::string& name, std::uint32_t client) {
  const MutexLock lock(mutex_);
  used_ = true;
  entries_.emplace(name, Entry{client});
}

void PreparedTransactions::remove(const std::string& name) {
  const MutexLock lock(mutex_);
  const auto [oldest, end] = entries_.equal_range(name);
  if (oldest != end) entries_.erase(oldest);
}

void PreparedTransactions::doubt(const std::string& name) {
  const MutexLock lock(mutex_);
  add_once(doubted_, name);
}

bool PreparedTransactions::release(std::uint32_t client, bool failed) {
  const MutexLock lock(mutex_);
  bool any = false;
  for (auto& [name, entry] : entries_) {
    if (entry.client != client || entry.state != State::held) continue;
    entry.state = failed ? State::abandoned : State::released;
    any = true;
  }
  return any;
}

/// The lock is not held across a round trip, in which a fiber is switched.
template <typename RollBack>
void PreparedTransactions::roll_back(bool all, const RollBack& roll_back_one) {
  for (MutexLock lock(mutex_);;) {
    const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const auto& entry) {
      return all || entry.second.state == State::abandoned;
    });
    if (found == entries_.end()) return;
    auto taken = entries_.extract(found);
    lock.unlock();
    const bool is_gone = roll_back_one(taken.key());
    lock.lock();
    if (!is_gone) {
      entries_.insert(std::move(taken));
      return;
    }
    has_rolled_back_ = true;
  }
}

void PreparedTransactions::roll_back_abandoned(Connection& connection) {
  roll_back(false, [&](const std::string& name) { return connection.roll_back_prepared(name); });
}

void PreparedTransactions::roll_back_rest(Connection& connection) {
  roll_back(true, [&](const std::string& name) { return connection.clear_prepared(name); });
}

bool PreparedTransactions::has_entries() const {
  const MutexLock lock(mutex_);
  return !entries_.empty();
}

std::string PreparedTransactions::rolled_back() const {
  const MutexLock lock(mutex_);
  // A name may be made from the user's rows, and nobody needs it now.
  return has_rolled_back_ ? "pgconc rolled back prepared transactions that were left open." : "";
}

std::string PreparedTransactions::left() const {
  const MutexLock lock(mutex_);
  Strings names = doubted_;
  for (const auto& entry : entries_) add_once(names, entry.first);
  if (names.empty()) return {};
  return fmt::format(
      "Prepared transactions may be left on the server, where they hold locks: '{}'. Look in "
      "pg_prepared_xacts, and end each with ROLLBACK PREPARED.",
      join(names, "', '"));
}

}  // namespace pgconc::engine
