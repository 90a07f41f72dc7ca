#pragma once

#include <functional>
#include <string>

#include "pgconc/db/schema.hpp"

namespace pgconc::workloads {

/// Told what is being loaded, and how much of it is done, from 0 to 1, on the caller's thread.
using LoadProgress = std::function<void(const std::string& what, double done)>;

/// Where tables are loaded. `session` is the one that `schema` uses.
struct Destination {
  const db::Target& target;
  db::Session& session;
  db::Schema& schema;
  const Stop& stop;
  int cores = 1;  ///< a load may keep this many connections busy
};

/// Tables too large to rebuild for each run. They are loaded once for all the cells of a scale.
struct LargeTables {
  std::string group;  ///< in the schema; its table GROUP_loaded marks a complete load
  Strings tables;     ///< a load leaves none of them empty
  std::string unit;   ///< what they hold, as in "account"
  std::int64_t units_per_scale = 1;
  std::int64_t largest_scale = 0;
  std::string before;  ///< the file in sql/ that creates them
  std::string after;   ///< the file that completes the load, and creates the mark
  /// Tells `done` a fraction below 1 now and then.
  void (*fill)(const Destination& destination, std::int64_t scale,
               const std::function<void(double)>& done) = nullptr;

  /// Throws `RunError` if one of their names is someone else's.
  void check_for_clash(db::Schema& schema) const;

  /// That of the complete load which is there, if one is.
  std::optional<std::int64_t> loaded_scale(db::Session& session, const db::Schema& schema) const;

  /// As in "200,000 accounts".
  std::string contents(std::int64_t scale) const { return counted(scale * units_per_scale, unit); }

  /// Loads them, unless a complete load of this scale is there already.
  void provide(const Destination& destination, std::int64_t scale,
               const LoadProgress& progress) const;
};

/// DebitCredit's pgbench_accounts.
const LargeTables& account_tables();

/// The nine of the order-entry task.
const LargeTables& order_entry_tables();

inline std::vector<const LargeTables*> all_large_tables() {
  return {&account_tables(), &order_entry_tables()};
}

}  // namespace pgconc::workloads
