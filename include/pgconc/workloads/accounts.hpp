#pragma once

#include <functional>
#include <string>

#include "pgconc/db/schema.hpp"

namespace pgconc::workloads {

/// Told what is being loaded, and how much of it is done, from 0 to 1.
using LoadProgress = std::function<void(const std::string& what, double done)>;

/// pgbench_accounts, the one table of DebitCredit that is too large to rebuild for each run.
class Accounts {
 public:
  static constexpr const char* group = "pgbench_accounts";

  /// All of these must outlive it. `session` is the one that `schema` uses.
  Accounts(const db::Target& target, db::Session& session, db::Schema& schema, const Stop& stop)
      : target_(target), session_(session), schema_(schema), stop_(stop) {}

  /// Throws `RunError` if the table's name is someone else's.
  void check_for_clash();

  /// Loads the table, unless a complete load of this scale is there already.
  void provide(std::int64_t scale, const LoadProgress& progress);

 private:
  bool is_loaded(std::int64_t scale);

  const db::Target& target_;
  db::Session& session_;
  db::Schema& schema_;
  const Stop& stop_;
};

}  // namespace pgconc::workloads
