#include "pgconc/workloads/checks.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/known_words.hpp"
#include "variables.hpp"

namespace pgconc::workloads {
namespace {

using results::Check;

/// Runs `body` under the settings that the workload had, and undoes whatever it does.
template <typename Body>
Check guarded(db::Session& session, const CheckInputs& inputs, Check check, const Body& body,
              const std::string& sql = {}) {
  try {
    const db::Transaction never_committed(session);
    for (const auto& [name, value] : inputs.settings) {
      session.query(
          fmt::format("SELECT set_config({}, {}, true)", db::quote(name), db::quote(value)));
    }
    body(check);
  } catch (const db::SqlError& error) {
    check.ok = false;
    check.detail = db::without_values(error, sql + " " + db::known_words(session));
  }
  return check;
}

/// Text may be from the user's rows, unless the check's own `sql` has it.
std::string show_row(const db::Rows& result, const db::Rows::Row& row, const std::string& sql) {
  Strings values;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const db::Rows::Column& column = result.columns[i];
    if (column.is_boolean && row[i]) continue;
    const std::string name = column.name == "?column?" ? "" : column.name + " ";
    const std::string value = row[i].value_or("NULL");
    values.push_back(
        name + one_line(column.is_number ? value : results::only_known_words(value, sql), 60));
  }
  return values.empty() ? "returned false" : join(values, ", ");
}

/// Every boolean of every row must be true. Other columns say what was found.
std::optional<std::string> objection(const db::Rows& result, const std::string& sql) {
  const auto is_boolean = [](const db::Rows::Column& column) { return column.is_boolean; };
  if (none_of(result.columns, is_boolean)) {
    return "returned no boolean column; a check must return true";
  }
  if (result.rows.empty()) return "returned no row; a check must return true";
  for (const db::Rows::Row& row : result.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (result.columns[i].is_boolean && row[i] != "t") return show_row(result, row, sql);
    }
  }
  return std::nullopt;
}

/// A prepared statement outlasts its transaction, and the backend may be a pooler's.
db::Rows explain(db::Session& session, const std::string& sql, const std::string& arguments) {
  session.query(fmt::format("PREPARE pgconc AS {}\n; SAVEPOINT pgconc", sql));
  try {
    db::Rows plan = session.query("EXPLAIN (COSTS OFF) EXECUTE pgconc" + arguments);
    session.query("DEALLOCATE pgconc");
    return plan;
  } catch (const db::SqlError&) {
    session.query("ROLLBACK TO pgconc; DEALLOCATE pgconc");
    throw;
  }
}

/// Explains the task's own statements, as the server would plan them for any values.
void check_plans(db::Session& session, const Task& task, Check& check) {
  session.query("SET LOCAL plan_cache_mode = force_generic_plan");
  for (const script::Script& script : task.scripts) {
    for (const script::Command& command : script.commands) {
      constexpr std::string_view planned[] = {"select", "insert", "update", "delete", "with"};
      if (!contains(planned, command.sql.keyword)) continue;
      const std::string values = join(Strings(command.sql.references.size(), "NULL"), ", ");
      const db::Rows plan = explain(session, command.sql.with_placeholders(),
                                    values.empty() ? "" : "(" + values + ")");
      for (std::size_t i = 0; i < plan.rows.size(); ++i) {
        if (plan.text(i).find("Seq Scan") == std::string::npos) continue;
        check.ok = false;
        check.detail = command.location.with(one_line(plan.text(i)));
      }
    }
  }
}

/// Checks read whole tables, whatever the workload may do.
CheckInputs with_scans(CheckInputs inputs) {
  inputs.settings.erase("enable_seqscan");
  return inputs;
}

/// NULL and no rows are what a sum over an empty table gives, and tell nothing before the load.
bool has_false(const db::Rows& result) {
  for (const db::Rows::Row& row : result.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (result.columns[i].is_boolean && row[i] == "f") return true;
    }
  }
  return false;
}

/// A built-in task's own checks come first. They only read, and its tables start out right.
bool is_users(const Task& task, const CommandFile& file) {
  return !task.source.built_in || &file != &task.checks.front();
}

Variables with_counters(const Variables& given, const results::Counters& counters) {
  Variables variables = counter_variables(counters);
  variables.insert(given.begin(), given.end());
  return variables;
}

/// `when` ends the account of a failure.
Check run_one(db::Session& session, const db::FileCommand& command, const CheckInputs& inputs,
              const CheckRules& rules, const std::string& when) {
  const std::string name = command.comment.empty() ? command.location.text() : command.comment;
  const auto body = [&](Check& check) {
    const std::optional<std::string> found =
        objection(db::run_check(session, command, rules.protection), command.sql);
    if (!found) return;
    check.ok = false;
    check.detail = *found + when;
    const auto before = rules.false_before.find(command.location.text());
    if (before == rules.false_before.end()) return;
    check.detail += fmt::format(", and {} before the load", before->second);
    // On tables made for this run, a check may well ask for work that has yet to be done.
    check.ok = !rules.tables_are_new || before->second == *found;
  };
  return guarded(session, with_scans(inputs), {name}, body, command.sql);
}

}  // namespace

std::map<std::string, std::string> check_before_load(db::Session& session, const Task& task,
                                                     const CheckInputs& inputs) {
  std::map<std::string, std::string> found;
  for (const CommandFile& file : task.checks) {
    if (!is_users(task, file)) continue;
    std::vector<db::FileCommand> commands;
    try {
      commands = file.expand(with_counters(inputs.variables, {}), 0);
    } catch (const RunError&) {
      // A \set may divide by :committed.
    }
    for (const db::FileCommand& command : commands) {
      guarded(session, with_scans(inputs), {}, [&](Check&) {
        const db::Rows rows = db::run_read_only(session, command);
        if (has_false(rows))
          found[command.location.text()] = objection(rows, command.sql).value_or("");
      });
    }
  }
  return found;
}

CheckResults run_checks(db::Session& session, const Task& task, const CheckInputs& inputs,
                        const CheckRules& rules) {
  const Variables variables = with_counters(inputs.variables, inputs.counters);
  CheckResults verdict;
  const std::string when = " after " + counted(inputs.counters.committed, "commit");
  const CheckRules trusting;
  for (const CommandFile& file : task.checks) {
    for (const db::FileCommand& command : file.expand(variables, 0)) {
      verdict.checks.push_back(
          run_one(session, command, inputs, is_users(task, file) ? rules : trusting, when));
    }
  }
  if (task.source.by_index && db::has_generic_plans(session)) {
    verdict.checks.push_back(guarded(session, inputs, {"the plan reaches rows by index"},
                                     [&](Check& check) { check_plans(session, task, check); }));
  }
  if (const auto& damage = task.source.damage; damage && task.damage) {
    const bool permitted = contains(damage->permitted_at, inputs.isolation);
    const Check counting = guarded(session, inputs, {"no " + damage->name}, [&](Check& check) {
      const std::int64_t count =
          db::execute(session, task.damage->expand(variables, 0).back()).integer();
      verdict.anomalies = count;
      check.ok = permitted || count == 0;
      if (!check.ok) check.detail = fmt::format("{}, which this level forbids", count);
    });
    if (!permitted || !counting.ok) verdict.checks.push_back(counting);
  }
  return verdict;
}

std::vector<Check> run_final_checks(db::Session& session, const Task& task,
                                    const CheckInputs& inputs) {
  std::vector<Check> checks;
  if (!task.final_check) return checks;
  for (const db::FileCommand& command : task.final_check->expand(inputs.variables, 0))
    checks.push_back(run_one(session, command, inputs, {}, " after the last run on these tables"));
  return checks;
}

}  // namespace pgconc::workloads
