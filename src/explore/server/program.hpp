#pragma once

#include "../play/operation.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::explore {

/// One version of one script: as the user wrote it, or with a fix.
struct Program : OperationFacts {
  Program(const workloads::Task& of, std::size_t index, const Catalog& catalog);

  const script::Script& script() const { return task->scripts[position]; }
  /// Null if no command of it is there.
  const script::Command* command_at(const SourceLocation& location) const;
  bool reads_variable(const std::string& variable) const;

  const workloads::Task* task;
  /// It only reads, and ends with ROLLBACK as some drivers do. What it read counts all the same.
  bool reads_until_rollback = true;
  bool keeps_session_state = false;
};

}  // namespace pgconc::explore
