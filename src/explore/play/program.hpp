#pragma once

#include "../tables/catalog.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::explore {

/// The tables that a script may touch, by their bare names. It errs on the side of too many.
struct Footprint {
  std::set<std::string> reads;
  std::set<std::string> writes;  ///< or locks
  bool is_opaque = false;        ///< it may touch any

  bool conflicts_with(const Footprint& other) const;
};

/// One version of one script: as the user wrote it, or with a fix.
struct Program {
  /// Throws `UsageError` if it does something that cannot be undone.
  Program(const workloads::Task& of, std::size_t index, const Catalog& catalog);

  const script::Script& script() const { return task->scripts[position]; }
  /// Null if no command of it is there. `where` is as `engine::Statement` has it.
  const script::Command* command_at(const std::string& where) const;

  const workloads::Task* task;
  std::size_t position;  ///< among the task's scripts
  std::string name;
  std::string named_level;  ///< empty unless the script names one
  bool takes_level = true;  ///< another can be put in place of that
  bool draws_in_sql = false;
  bool keeps_session_state = false;
  Footprint footprint;
  std::vector<const script::Samples*> samples;
  std::set<std::string> keys;  ///< the variables by which it finds rows
};

/// Whether it may write on the strength of rows that it has not locked. Then it matters who runs
/// between it and its commit, even with no BEGIN.
bool reads_then_writes(const script::Statement& statement, const Catalog& catalog);

/// Whether it passes over what others have locked, and so is meant to see concurrency.
bool skips_locks(const script::Statement& statement, const Catalog& catalog);

}  // namespace pgconc::explore
