#pragma once

#include "../play/operation.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::explore {

/// What follows "-- key:" at the start of a line. Empty for any other line.
std::string comment_value(std::string_view line, const std::string& key);

/// One version of one script: as the user wrote it, or with a fix.
struct Program : OperationFacts {
  enum class Use : std::uint8_t {
    script,
    given,  ///< it only leads to the rows from which another starts
    migration,
  };

  Program(const workloads::Task& of, std::size_t number, const Catalog& catalog, Use use);

  const script::Script& script() const { return task->scripts[in_task]; }
  const results::SourceFile& file() const { return task->source.scripts[in_task].file; }
  std::optional<std::string> source_of(const Step& step) const override;
  const script::Command* command_at(const SourceLocation& location) const override;
  bool reads_variable(const std::string& variable) const override;

  const workloads::Task* task;
  std::size_t in_task;
  Use role;
  std::optional<std::size_t> given;  ///< that program's number
  /// It only reads, and ends with ROLLBACK as some drivers do. What it read counts all the same.
  bool reads_until_rollback = true;
  bool keeps_session_state = false;
};

}  // namespace pgconc::explore
