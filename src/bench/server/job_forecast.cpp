#include "job_forecast.hpp"

#include <fmt/core.h>

namespace pgconc::bench {
namespace {

using Statements = std::vector<sql::Statement>;

void append_statements(Statements& statements, const std::string& sql) {
  for (sql::Statement& statement : sql::classify(sql)) statements.push_back(std::move(statement));
}

Statements statements_of(const workloads::CommandFile& file, const plan::PlannedCell& cell) {
  Statements statements;
  try {
    for (const db::FileCommand& command : file.expand(workloads::variables_of(cell.conditions), 0))
      append_statements(statements, command.sql);
  } catch (const RunError&) {
    // The file will not run either, and its cell will say why.
  }
  return statements;
}

/// The simple protocol pastes a variable's text, which may be the name of a table.
Statements statements_of(const script::Script& script, const workloads::Task& task,
                         const plan::PlannedCell& cell) {
  const workloads::Variables pasted = cell.load.protocol == plan::Protocol::simple
                                          ? workloads::variables_of(cell.conditions)
                                          : workloads::Variables();
  Statements statements;
  for (const script::Command& command : script.commands) {
    if (command.kind != script::Command::Kind::sql) continue;
    std::string sql = command.sql.pieces.front();
    for (std::size_t i = 0; i < command.sql.references.size(); ++i) {
      const auto value = pasted.find(task.symbols.names()[command.sql.references[i].slot]);
      sql +=
          (value == pasted.end() ? "$1" : plan::to_text(value->second)) + command.sql.pieces[i + 1];
    }
    append_statements(statements, sql);
  }
  return statements;
}

bool runs_on(const plan::PlannedCell& cell, const std::string& label) {
  return cell.skip_reason.empty() && cell.conditions.text(plan::target_axis) == label;
}

/// `path` is the one that the task's files get.
std::string path_of_load(const Job& job, const plan::PlannedCell& cell, const std::string& path) {
  const results::Settings settings = plan::settings_of(cell.conditions);
  const auto chosen = settings.find("search_path");
  if (chosen == settings.end()) return path;
  return path.empty() ? chosen->second : db::path_with(job.options.schema, chosen->second);
}

bool touches_users_own(const db::Forecast& forecast) {
  return !forecast.written.empty() || !forecast.routines.empty();
}

/// "writes to your table public.t on TARGET", or as much of that as applies.
std::string describe_writes(const db::Forecast& forecast, std::string_view verb) {
  Strings deeds;
  if (!forecast.written.empty()) {
    deeds.push_back(fmt::format("{} your {}", verb, join(forecast.written, ", ")));
  }
  if (!forecast.routines.empty()) {
    deeds.push_back(
        fmt::format("calls {}, which may write to your tables", join(forecast.routines, ", ")));
  }
  return join(deeds, ", and ");
}

}  // namespace

db::Protection::Scope users_scope(const Options& options, bool is_throwaway) {
  using Scope = db::Protection::Scope;
  return is_throwaway           ? Scope::nothing
         : options.private_copy ? Scope::shared_objects
                                : Scope::everything;
}

void add_unmeant(db::Forecast& unmeant, const db::Forecast& forecast, bool is_load) {
  const std::set<std::string>& changed = is_load ? forecast.damaged : forecast.written;
  unmeant.written.insert(changed.begin(), changed.end());
  unmeant.mistaken.insert(forecast.mistaken.begin(), forecast.mistaken.end());
}

db::Forecast forecast_load(db::Forecaster& forecaster, const workloads::Task& task,
                           const plan::PlannedCell& cell, const std::string& path) {
  db::Forecast forecast;
  for (std::size_t i = 0; i < task.scripts.size(); ++i) {
    if (task.source.scripts[i].weight == 0) continue;
    forecast.add(forecaster.of(statements_of(task.scripts[i], task, cell), path));
  }
  return forecast;
}

std::int64_t planned_runs(const Job& job, std::size_t task, const std::string& label) {
  const auto is_its = [&](const plan::PlannedCell& cell) {
    return cell.task == task && runs_on(cell, label);
  };
  return job.options.repetitions * count_if(job.plan.cells, is_its);
}

JobForecast forecast_job(const Job& job, const std::string& label, db::Session* session) {
  JobForecast forecast;
  // Cells that differ in nothing else run the same statements on the same tables.
  using Variant = std::tuple<std::size_t, workloads::Variables, plan::Protocol, std::string>;
  std::map<Variant, bool> writes;
  std::string with_schema;
  for (const plan::PlannedCell& cell : job.plan.cells) {
    const workloads::Task& task = job.tasks[cell.task];
    if (task.source.built_in || !runs_on(cell, label)) continue;
    if (with_schema.empty() && session != nullptr)
      with_schema = db::search_path_with(*session, job.options.schema);
    const std::string path = task.setup || job.options.schema_was_named ? with_schema : "";
    const std::string load_path = path_of_load(job, cell, path);
    const auto [entry, is_new] = writes.emplace(
        Variant{cell.task, workloads::variables_of(cell.conditions), cell.load.protocol, load_path},
        false);
    if (is_new) {
      db::Forecaster forecaster(session, job.options.schema);
      const auto read = [&](const std::string& name, const workloads::CommandFile& file) {
        const Statements statements = statements_of(file, cell);
        const db::Forecast found =
            task.setup ? forecaster.of_setup(statements, path) : forecaster.of(statements, path);
        forecast.files[name].add(found);
        if (task.setup) add_unmeant(forecast.unmeant, found, false);
      };
      if (task.setup) read(task.source.setup->name, *task.setup);
      if (task.reset) read(task.source.reset->name, *task.reset);
      const db::Forecast load = forecast_load(forecaster, task, cell, load_path);
      forecast.load.add(load);
      if (task.setup) add_unmeant(forecast.unmeant, load, true);
      entry->second = touches_users_own(load);
    }
    if (entry->second) forecast.writing_runs += job.options.repetitions;
  }
  return forecast;
}

Strings warnings_of_events(const Job& job, const std::string& target) {
  Strings warnings;
  for (const auto& entry : job.event_scripts) {
    warnings.push_back(fmt::format(
        "--at runs {} on {} in every run. What it does to your own tables is not undone; with "
        "--load or --copy-from each run has a fresh copy",
        entry.first, target));
  }
  return warnings;
}

Strings warnings_of(const JobForecast& forecast, const Job& job, const std::string& target) {
  Strings warnings;
  for (const auto& [name, file] : forecast.files) {
    // What its routines do is seen before it commits.
    if (file.written.empty()) continue;
    warnings.push_back(
        fmt::format("On {}, {} {}.", target, name, describe_writes({file.written}, "will change")));
  }
  if (touches_users_own(forecast.load)) {
    const bool open_ended = job.is_open_ended();
    const bool hides_more = forecast.load.may_write_more;
    warnings.push_back(fmt::format(
        "On {}, the load {}, in {}{}. pgconc does not undo that{}.", target,
        describe_writes(forecast.load, "writes to"), open_ended ? "at least " : "",
        counted(forecast.writing_runs, "run"),
        hides_more ? ", and cannot see beforehand what functions, triggers and foreign keys write"
                   : ""));
  }
  if (!warnings.empty() && job.options.offers_copy)
    warnings.back() += " To work on a copy that is fresh for each run, use --copy-from.";
  return warnings;
}

Strings warnings_for_dry_run(const Job& job, const site::ServerOptions& server) {
  const auto is_users = [](const workloads::Task& task) { return !task.source.built_in; };
  if (users_scope(job.options, !server.target) != db::Protection::Scope::everything ||
      none_of(job.tasks, is_users)) {
    return {};
  }
  Strings warnings;
  JobForecast forecast;
  std::string name = server.target->name();
  try {
    db::Session session(*server.target);
    name = session.name();
    forecast = forecast_job(job, server.label, &session);
  } catch (const RunError& error) {
    warnings.push_back(
        fmt::format("pgconc could not ask the server which tables are yours, so this warning is "
                    "based only on your files: {}",
                    error.what()));
    forecast = forecast_job(job, server.label, nullptr);
  }
  for (const auto& [file_name, file] : forecast.files) {
    if (!file.runs_code) continue;
    warnings.push_back(fmt::format(
        "{} runs a DO block or a function. pgconc cannot tell in advance what that changes.",
        file_name));
  }
  results::add(warnings, warnings_of(forecast, job, name));
  return warnings;
}

}  // namespace pgconc::bench
