#pragma once

#include "../play/player.hpp"
#include "activity.hpp"
#include "outcome.hpp"

namespace pgconc::explore {

/// The numbers of a trial's operations.
using Programs = std::vector<std::size_t>;

/// What plays have taught about the operations, apart from races.
struct Experience {
  void add(const Experience& other);

  /// The columns of tables that were left out of comparisons, as "table.column".
  Strings ignored_columns(const Catalog& catalog) const;
  /// Why some of what the operation does could not be judged; empty if all could.
  std::string blind_spot(std::size_t program, const Mix& mix, const Tables& caches = {}) const;

  Noise common_noise;  ///< in tables, from operations that ran alone
  /// What is learnt from some operations is not held against others, where it may mean something.
  std::map<Programs, Noise> noise;
  std::set<Programs> confirmed;    ///< a race of theirs has had the full number of repeats
  std::set<std::size_t> unsteady;  ///< those of a suspect whose serial order did not repeat
  /// By the operation, its statement and the SQLSTATE.
  std::set<std::tuple<std::size_t, std::size_t, std::string>> serial_errors;
  std::map<std::size_t, Activity> activities;
  std::string serial_failure;  ///< a check that failed with no concurrency
  /// The differences that came again and again, but that isolation does not explain.
  std::int64_t dismissed = 0;
};

}  // namespace pgconc::explore
