#pragma once

#include <map>
#include <memory>
#include <set>

#include "pgconc/db/session.hpp"
#include "pgconc/engine/workload.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/results/run.hpp"

namespace pgconc::workloads {

struct Task;

/// The values that a cell gives to scripts: `rows`, `scale` and those of `-D`.
using Variables = std::map<std::string, plan::AxisValue>;

/// What sends a task's statements. By itself, it is the interpreter, which runs the scripts.
class TaskDriver {
 public:
  virtual ~TaskDriver() = default;

  /// Throws `UsageError` if a script reads a variable that is neither set nor among `given`.
  virtual void check_variables(const Task& task, const std::set<std::string>& given) const;

  /// Adds what planning needs to know of the task's clients.
  virtual void describe(const Task& task, plan::TaskEntry& entry) const;

  /// The clients of one run. `task` must outlive them. The same seed gives each the same inputs.
  virtual std::unique_ptr<engine::Workload> make_workload(const Task& task,
                                                          const Variables& variables,
                                                          const plan::Load& load,
                                                          std::uint64_t seed) const;

  /// After the task's checks: adds figures and checks of its own, from the tables in `schema`.
  virtual void after_run(db::Session& /*session*/, const std::string& /*schema*/,
                         results::Measurement& /*measurement*/) const {}
};

/// Its C++ gives the scripts' variables, and chooses which of their statements to send.
const TaskDriver& order_entry_driver();
/// It numbers the commits, and remembers which the server acknowledged.
const TaskDriver& commit_ledger_driver();
/// The interpreter, with pgbench's own rules and random numbers.
const TaskDriver& pgbench_driver();

}  // namespace pgconc::workloads
