#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pgconc/db/schema.hpp"
#include "pgconc/results/results.hpp"
#include "pgconc/script/script.hpp"
#include "pgconc/workloads/large_tables.hpp"
#include "pgconc/workloads/task_driver.hpp"

namespace pgconc::workloads {

using results::SourceFile;

Variables variables_of(const plan::Conditions& conditions);

struct WeightedFile {
  SourceFile file;
  std::int64_t weight = 1;
};

/// A task as its author wrote it, whether built in or the user's.
struct TaskSource {
  std::string name;
  std::string description;
  Strings groups;
  bool built_in = false;
  bool is_named = false;  ///< by --name, and not after its files
  std::vector<WeightedFile> scripts;
  std::map<plan::Style, SourceFile> styled;  ///< its script for the function and batch styles
  const LargeTables* large_tables = nullptr;
  std::string driver;  ///< the name of its `TaskDriver`; empty for the interpreter
  std::optional<SourceFile> setup;
  std::optional<SourceFile> reset;
  std::vector<SourceFile> checks;
  std::optional<SourceFile> final_check;  ///< of the large tables, after the last run on them
  Strings expected;                       ///< SQLSTATEs that are intended rollbacks
  results::Settings settings;             ///< of the workload's connections
  bool by_index = false;                  ///< a check proves that no statement scans a table

  std::string indexed_task;  ///< a built-in task that does the same through an index

  /// In the interactive style. A count of 0 stands for one row to each unit of scale.
  std::optional<results::HotRows> hot_rows;

  /// What concurrency may do to the task's data.
  struct Damage {
    std::string name;      ///< as in "lost updates"
    SourceFile count;      ///< one query that counts it
    Strings permitted_at;  ///< isolation levels; at any other, damage fails a check
  };
  std::optional<Damage> damage;

  /// The CSV files of \sample, by their paths. They are a user's data, so `describe` omits them.
  std::map<std::string, std::string> samples;

  /// Its scripts are read and run as pgbench would. It goes with the driver "pgbench".
  struct AsPgbench {
    std::optional<std::uint64_t> seed;  ///< in place of each run's own
    bool times_commands = false;
  };
  std::optional<AsPgbench> as_pgbench;

  /// For showing its SQL.
  results::TaskRecord describe() const;
};

/// A file of SQL that runs off the clock. It may use variables, \set and \if.
class CommandFile {
 public:
  /// Throws `UsageError`.
  CommandFile(const SourceFile& file, const std::set<std::string>& given);

  /// Its SQL with the variables pasted in. Throws `RunError`.
  std::vector<db::FileCommand> expand(const Variables& variables, std::uint64_t seed) const;

  const Strings& variables() const { return symbols_.names(); }
  const script::Script& script() const { return script_; }

 private:
  script::Symbols symbols_;
  script::Script script_;
};

/// A task whose files have all been parsed.
struct Task {
  /// `defined` are the names given with -D. Throws `UsageError`, with file, line and column.
  Task(TaskSource from, const std::set<std::string>& defined);

  plan::TaskEntry entry(std::size_t index) const;

  TaskSource source;
  const TaskDriver& driver;
  script::Symbols symbols;  ///< shared by `scripts`, as a client's variables are
  std::vector<script::Script> scripts;
  std::map<plan::Style, std::vector<script::Script>> styled;  ///< one script each
  std::optional<CommandFile> setup;
  std::optional<CommandFile> reset;
  std::vector<CommandFile> checks;
  std::optional<CommandFile> final_check;
  std::optional<CommandFile> damage;
};

/// What a run left in the tables is judged by these.
struct CheckInputs {
  Variables variables;
  results::Counters counters;  ///< warm-up and drain included
  std::string isolation;
  results::Settings settings;  ///< the task's own, and the search path
};

struct CheckResults {
  std::vector<results::Check> checks;
  std::optional<std::int64_t> anomalies;
};

/// As `run_checks`, for the task's `final_check`, which has no use for the counters.
std::vector<results::Check> run_final_checks(db::Session& session, const Task& task,
                                             const CheckInputs& inputs);

}  // namespace pgconc::workloads
