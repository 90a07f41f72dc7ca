#pragma once

#include "script_workload.hpp"

namespace pgconc::workloads {

/// Runs a script of \set commands and one statement in the batch style: the commands run once for
/// each member, and the statement once, with each of its variables as an array of their values.
class BatchExecutor final : public engine::Executor {
 public:
  BatchExecutor(ScriptWorkload& workload, engine::Sender& connection)
      : workload_(workload), connection_(connection) {}

  std::size_t begin(std::size_t /*client*/) override { return 0; }
  engine::Attempt run(std::size_t client) override;

 private:
  void draw_members(std::size_t client);

  ScriptWorkload& workload_;
  engine::Sender& connection_;
  Strings arrays_;
  std::vector<const char*> values_;
  std::string text_;
};

}  // namespace pgconc::workloads
