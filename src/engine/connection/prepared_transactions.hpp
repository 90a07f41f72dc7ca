#pragma once

#include <atomic>
#include <map>

#include "pgconc/base/guarded.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::engine {

class Connection;

/// The transactions that a run's clients have prepared and not finished. One outlives its
/// connection and holds its locks, so none may be forgotten. Any thread may call it.
class PreparedTransactions {
 public:
  void add(const std::string& name, std::uint32_t client);
  void remove(const std::string& name);
  /// The answer to its PREPARE was lost. The name may be someone else's, so it is only reported.
  void doubt(const std::string& name);

  /// Reading it is all that a run without two-phase commit pays.
  bool is_used() const { return used_.load(std::memory_order_relaxed); }

  /// The client's transaction is over. What it leaves prepared is to be rolled back if it `failed`,
  /// and is otherwise left for another script to finish. True if it leaves any.
  bool release(std::uint32_t client, bool failed);

  /// Those whose clients failed; on the clock, by the holder of `connection`.
  void roll_back_abandoned(Connection& connection);
  /// All that are left; off the clock.
  void roll_back_rest(Connection& connection);
  bool has_entries() const;

  /// Sentences on those that were rolled back, and on those that may be left; empty for none.
  std::string rolled_back() const;
  std::string left() const;

 private:
  enum class State { held, released, abandoned };
  struct Entry {
    std::uint32_t client = 0;
    State state = State::held;
  };

  template <typename RollBack>
  void roll_back(bool all, const RollBack& roll_back_one);

  std::atomic<bool> used_{false};
  mutable Mutex mutex_;
  /// A name can stand twice for a moment, as the server frees it before its client hears of that.
  std::multimap<std::string, Entry> entries_ GUARDED_BY(mutex_);
  Strings doubted_ GUARDED_BY(mutex_);
  bool has_rolled_back_ GUARDED_BY(mutex_) = false;
};

}  // namespace pgconc::engine
