#include "pgconc/workloads/task.hpp"

#include "pgconc/base/collect.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/workloads/setup_file.hpp"
#include "script_workload.hpp"
#include "variables.hpp"

namespace pgconc::workloads {
namespace {

using Kind = script::Command::Kind;

/// Why the script's transactions cannot each be sent at once; empty if they can.
std::string obstacle_to_pipeline(const script::Script& script) {
  if (script.has(Kind::start_pipeline)) return {};
  bool in_block = false;
  const script::Command* reading = nullptr;
  for (const script::Command& command : script.commands) {
    if (command.kind == Kind::sleep && in_block) {
      return command.location.text() +
             " sleeps inside a transaction, which a pipeline sends all at once";
    }
    if (command.kind != Kind::sql) continue;
    if (reading != nullptr) {
      return reading->location.text() + " reads a result midway, which a pipeline cannot wait for";
    }
    if (command.sql.capture != script::Sql::Capture::none) reading = &command;
    for (const sql::Statement& part : command.sql.statements()) {
      if (delimits(part.role)) in_block = part.role == sql::Role::begin || part.chains;
    }
  }
  return {};
}

Strings arguments_for(const TaskSource& task) {
  if (task.built_in) return {"--task", task.name};
  if (task.driver == results::application_name) return {"--config", task.description};
  // pgconc's own options would read its scripts in another way.
  if (task.as_pgbench) return {};
  Strings arguments;
  const auto add = [&](const char* option, const std::string& value) {
    arguments.insert(arguments.end(), {option, value});
  };
  for (const auto& [file, weight] : task.scripts) {
    if (file.name == "stdin") return {};
    add("--file", task.scripts.size() > 1 ? file.name + "@" + std::to_string(weight) : file.name);
  }
  if (task.is_named) add("--name", task.name);
  if (task.setup) add("--setup", task.setup->name);
  if (task.reset) add("--reset", task.reset->name);
  for (const SourceFile& check : task.checks) add("--check", check.name);
  for (const std::string& sqlstate : task.expected) add("--expect", sqlstate);
  return contains(arguments, "stdin") ? Strings() : arguments;
}

const TaskDriver& driver_named(const std::string& name) {
  static const TaskDriver interpreter;
  static const std::map<std::string, const TaskDriver*> drivers = {
      {"", &interpreter},
      {results::application_name, &interpreter},  // which has no scripts
      {"order_entry", &order_entry_driver()},
      {"commit_ledger", &commit_ledger_driver()},
      {"pgbench", &pgbench_driver()}};
  return *drivers.at(name);
}

}  // namespace

results::TaskRecord TaskSource::describe() const {
  results::TaskRecord task{name, description,          {},          std::nullopt,
                           {},   arguments_for(*this), indexed_task};
  if (setup) task.files.push_back(*setup);
  if (reset) task.files.push_back(*reset);
  for (const WeightedFile& script : scripts) task.files.push_back(script.file);
  for (const auto& entry : styled) task.files.push_back(entry.second);
  task.files.insert(task.files.end(), checks.begin(), checks.end());
  if (final_check) task.files.push_back(*final_check);
  if (damage) {
    task.damage = damage->name;
    task.files.push_back(damage->count);
  }
  return task;
}

CommandFile::CommandFile(const SourceFile& file, const std::set<std::string>& given)
    : script_(script::parse(file.name, file.text, symbols_)) {
  const auto has_sql = [](const script::Command& command) { return !command.sql.is_empty(); };
  if (none_of(script_.commands, has_sql)) throw UsageError(file.name + " holds no SQL");
  for (const script::Command& command : script_.commands) {
    constexpr Kind allowed[] = {Kind::sql, Kind::set, Kind::jump, Kind::jump_unless};
    if (!contains(allowed, command.kind) || command.sql.capture != script::Sql::Capture::none) {
      throw UsageError(command.location.text() +
                       ": a set-up, reset or check file may hold SQL, \\set and \\if only");
    }
  }
  script::check_variables({&script_}, symbols_, given);
}

std::vector<db::FileCommand> CommandFile::expand(const Variables& variables,
                                                 std::uint64_t seed) const {
  std::vector<db::FileCommand> expanded;
  play_once(script_, symbols_, variables, seed, [&](std::size_t place, const script::Scope& scope) {
    const script::Command& command = script_.commands[place];
    if (command.sql.is_empty()) return;
    expanded.push_back({"", command.sql.keyword, command.location, command.sql.comment});
    script::substitute(command.sql, scope, expanded.back().sql);
  });
  return expanded;
}

Task::Task(TaskSource from, const std::set<std::string>& defined)
    : source(std::move(from)), driver(driver_named(source.driver)) {
  std::set<std::string> given = with_automatic_names(defined);
  std::map<std::string, std::shared_ptr<const script::Samples>> tables;
  for (const auto& [path, csv] : source.samples)
    tables[path] = std::make_shared<script::Samples>(path, csv);
  const auto table_at = [&](const std::string& path) {
    if (tables.count(path) == 0) throw UsageError(path + " is not among the task's files");
    return tables[path];
  };
  const auto reading = source.as_pgbench ? script::Reading::pgbench : script::Reading::pgconc;
  for (const auto& [file, weight] : source.scripts) {
    scripts.push_back(script::parse(file.name, file.text, symbols, table_at, reading));
    if (scripts.back().commands.empty()) throw UsageError(file.name + " holds no commands");
  }
  for (const auto& [style, file] : source.styled) {
    styled[style].push_back(script::parse(file.name, file.text, symbols));
  }
  driver.check_variables(*this, given);
  if (source.final_check) final_check.emplace(*source.final_check, given);
  if (source.setup) setup = parse_setup(*source.setup, given);
  if (source.reset) reset = parse_setup(*source.reset, given);
  for (const auto& entry : counter_variables({})) given.insert(entry.first);
  for (const SourceFile& file : source.checks) checks.push_back(parse_check(file, given));
  if (source.damage) damage.emplace(source.damage->count, given);
}

plan::TaskEntry Task::entry(std::size_t index) const {
  plan::TaskEntry entry{source.name, index};
  if (source.large_tables != nullptr) entry.variables.insert("scale");
  const auto add = [&](const CommandFile& file) {
    entry.variables.insert(file.variables().begin(), file.variables().end());
  };
  for (const auto* file : {&setup, &reset, &final_check, &damage}) {
    if (*file) add(**file);
  }
  std::for_each(checks.begin(), checks.end(), add);
  entry.uses_pipeline = any_of(
      scripts, [](const script::Script& script) { return script.has(Kind::start_pipeline); });
  for (const script::Script& script : scripts) {
    if (std::string reason = obstacle_to_pipeline(script); !reason.empty()) {
      entry.lacks.emplace(plan::Style::pipeline, std::move(reason));
    }
  }
  for (const char* name : {"function", "batch"}) {
    if (styled.count(plan::parse_style(name)) > 0) continue;
    entry.lacks[plan::parse_style(name)] =
        source.name + " has no " + name + " style; the tasks of the debit_credit group have";
  }
  if (scripts.empty()) entry.lacks[plan::Style::pipeline] = source.name + " has no scripts";
  driver.describe(*this, entry);
  return entry;
}

void TaskDriver::check_variables(const Task& task, const std::set<std::string>& given) const {
  std::vector<const script::Script*> all = pointers_to(task.scripts);
  for (const auto& entry : task.styled) all.push_back(&entry.second.front());
  script::check_variables(all, task.symbols, given);
}

void TaskDriver::describe(const Task& task, plan::TaskEntry& entry) const {
  entry.variables.insert(task.symbols.names().begin(), task.symbols.names().end());
}

std::unique_ptr<engine::Workload> TaskDriver::make_workload(const Task& task,
                                                            const Variables& variables,
                                                            const plan::Load& load,
                                                            std::uint64_t seed) const {
  return std::make_unique<ScriptWorkload>(task, variables, load, seed);
}

}  // namespace pgconc::workloads
