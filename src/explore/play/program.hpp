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
  Program(const workloads::Task& of, std::size_t index, const Catalog& catalog);

  const script::Script& script() const { return task->scripts[position]; }
  /// Null if no command of it is there. `where` is as `engine::WorkloadStatement` has it.
  const script::Command* command_at(const std::string& where) const;
  /// As "pay.sql:3".
  std::string place_of(const std::string& where) const;
  bool reads_variable(const std::string& variable) const;
  /// Whether it may read that column of a table, by a query or through a function.
  bool may_read(const std::string& table, const std::string& column) const;

  const workloads::Task* task;
  std::size_t position;  ///< among the task's scripts
  std::string name;
  std::string named_level;  ///< empty unless the script names one
  bool takes_level = true;  ///< another can be put in place of that
  std::string obstacle;     ///< why it cannot be explored; empty if it can
  bool means_to_write = false;
  bool calls_routines = false;  ///< that may write
  /// It only reads, and ends with ROLLBACK as some drivers do. What it read counts all the same.
  bool reads_until_rollback = false;
  bool draws_in_sql = false;
  bool keeps_session_state = false;
  Footprint footprint;
  std::vector<const script::Samples*> samples;
  std::set<std::string> literals;  ///< the strings in its SQL
  std::set<std::string> keys;      ///< the variables by which it finds rows
};

/// Whether it names a table, a view or a function of the user's.
bool uses_tables(const sql::Statement& statement, const Catalog& catalog);

/// Whether it may write on the strength of rows that it has not locked. Then it matters who runs
/// between it and its commit, even with no BEGIN.
bool reads_then_writes(const sql::Statement& statement, const Catalog& catalog);

/// Whether it passes over what others have locked, and so is meant to see concurrency.
bool skips_locks(const sql::Statement& statement, const Catalog& catalog);

}  // namespace pgconc::explore
