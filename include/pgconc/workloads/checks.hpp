#pragma once

#include "pgconc/db/protection.hpp"
#include "pgconc/workloads/task.hpp"

/// A user's checks run before the load too, so that a run is blamed only for what it broke.
namespace pgconc::workloads {

/// What each of the user's checks that is false now found, by its place in its file. The counters
/// are zero. A check that writes, or whose SQL fails, is left out.
std::map<std::string, std::string> check_before_load(db::Session& session, const Task& task,
                                                     const CheckInputs& inputs);

struct CheckRules {
  db::Protection protection;
  std::map<std::string, std::string> false_before;  ///< from `check_before_load`
  bool tables_are_new = false;                      ///< no earlier run has touched them
};

/// Reads the tables, and changes nothing. A check whose SQL fails is a failed check. One that is
/// false before and after does not fail the run, but is `results::is_undecided`.
CheckResults run_checks(db::Session& session, const Task& task, const CheckInputs& inputs,
                        const CheckRules& rules);

}  // namespace pgconc::workloads
