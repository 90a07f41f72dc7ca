#include "user_data_guard.hpp"

#include <fmt/core.h>

#include "pgconc/base/files.hpp"
#include "pgconc/results/checks.hpp"

namespace pgconc::bench {
namespace {

constexpr const char* declined = "stopped before the load, since you did not answer yes";

/// Removes what `known` holds.
void keep_unknown(std::set<std::string>& names, const std::set<std::string>& known) {
  for (const std::string& name : known) names.erase(name);
}

}  // namespace

UserDataGuard::UserDataGuard(const Job& job, site::ServerUnderTest& server, Listener& listener,
                             Strings& notes)
    : job_(job),
      session_(server.session()),
      listener_(listener),
      protection_{users_scope(job.options, server.cluster() != nullptr), job.options.schema,
                  [&listener, &notes](const std::string& text) {
                    listener.warn(text);
                    add_once(notes, text);
                  },
                  !job.options.confirm_writes} {}

std::string UserDataGuard::objection_to(const db::Forecast& unmeant) const {
  if (!unmeant.mistaken.empty()) {
    return fmt::format(
        "a DROP in a script, or in a function of the set-up, would find your {} by the search "
        "path. An object of yours is dropped only if the DROP names it with its schema. Name the "
        "schema that you mean, such as pg_temp, or work on a copy of the database with --copy-from",
        join(unmeant.mistaken, ", "));
  }
  if (unmeant.written.empty() || protection_.is_agreed || can_ask_user()) return {};
  return db::say_consent_is_needed(
      {fmt::format("On {}, the set-up, its reset or its scripts may change your {}.",
                   session_.name(), join(unmeant.written, ", "))});
}

bool UserDataGuard::allows(const Strings& warnings) {
  if (warnings.empty()) return true;
  for (const std::string& warning : warnings) listener_.warn(warning);
  if (!consent_) consent_ = !job_.options.confirm_writes || job_.options.confirm_writes();
  // `confirm_writes` also answers for a user who is not there.
  if (*consent_ && can_ask_user()) protection_.is_agreed = true;
  return *consent_;
}

void UserDataGuard::before_job(const site::ServerUnderTest& target) {
  if (!protection_.covers_tables()) return;
  const JobForecast forecast = forecast_job(job_, target.description().label, &session_);
  if (const std::string objection = objection_to(forecast.unmeant); !objection.empty())
    throw UsageError(objection);
  Strings warnings = warnings_of(forecast, job_, target.description().name);
  results::add(warnings, warnings_of_events(job_, target.description().name));
  if (!allows(warnings)) throw UsageError(declined);
  announced_.load.add(forecast.load);
  for (const auto& [name, file] : forecast.files) announced_.files[name].add(file);
}

void UserDataGuard::before_load(const plan::PlannedCell& cell, const workloads::CheckInputs& inputs,
                                bool tables_are_new) {
  const workloads::Task& task = job_.tasks[cell.task];
  load_ = {};
  if (protection_.covers_tables() && !task.source.built_in) {
    // Only now is it certain which of the names are the set-up's.
    db::Forecaster forecaster(&session_, protection_.schema);
    if (!task.setup || forecaster.asks_server()) {
      const auto path = inputs.settings.find("search_path");
      load_ =
          forecast_load(forecaster, task, cell, path == inputs.settings.end() ? "" : path->second);
    }
    announce_more(cell);
  }
  check_rules_ = {protection_, workloads::check_before_load(session_, task, inputs),
                  tables_are_new || job_.options.private_copy};
  if (load_.may_write_more) writes_before_ = db::count_writes(session_, protection_.schema);
}

void UserDataGuard::announce_more(const plan::PlannedCell& cell) {
  db::Forecast unmeant;
  if (job_.tasks[cell.task].setup) add_unmeant(unmeant, load_, true);
  if (const std::string objection = objection_to(unmeant); !objection.empty())
    throw RunError(objection);
  JobForecast more{load_, planned_runs(job_, cell.task, cell.conditions.text(plan::target_axis))};
  keep_unknown(more.load.written, announced_.load.written);
  keep_unknown(more.load.routines, announced_.load.routines);
  if (!allows(warnings_of(more, job_, session_.name()))) throw RunError(declined);
}

workloads::CheckResults UserDataGuard::after_load(const plan::PlannedCell& cell,
                                                  const workloads::CheckInputs& inputs,
                                                  Strings& notes) {
  const workloads::Task& task = job_.tasks[cell.task];
  if (load_.may_write_more) note_unforeseen_writes(notes);
  note_shared_data(task, notes);
  // The user's own tables carry whatever earlier runs did to them.
  if (!load_.written.empty()) check_rules_.tables_are_new = false;
  workloads::CheckResults verdict = workloads::run_checks(session_, task, inputs, check_rules_);
  for (const results::Check& check : verdict.checks) {
    if (!results::is_undecided(check)) continue;
    notes.push_back(
        fmt::format("the check '{}' was already false before a run's load, and still false after "
                    "it. The check cannot judge such a run, so the run does not count as failed",
                    check.name));
  }
  return verdict;
}

void UserDataGuard::note_unforeseen_writes(Strings& notes) {
  for (const auto& [table, count] : db::count_writes(session_, protection_.schema)) {
    const auto before = writes_before_.find(table);
    if (before == writes_before_.end() || count <= before->second) continue;
    if (!load_.written.insert(table).second) continue;
    const std::string text = fmt::format(
        "the server counted writes to your {} during the load. They may come from a function, a "
        "trigger or another session",
        table);
    listener_.warn(text);
    notes.push_back(text);
  }
}

void UserDataGuard::note_shared_data(const workloads::Task& task, Strings& notes) const {
  const auto will_run = [](const plan::PlannedCell& cell) { return cell.skip_reason.empty(); };
  const std::int64_t cells = count_if(job_.plan.cells, will_run);
  if (cells * job_.options.repetitions == 1 && !job_.is_open_ended()) return;
  std::set<std::string> shared = load_.written;
  // With a reset, the set-up runs only once.
  if (const auto& between_runs = task.source.reset ? task.source.reset : task.source.setup) {
    const auto file = announced_.files.find(between_runs->name);
    if (file != announced_.files.end()) {
      if (task.reset && file->second.runs_code) return;
      keep_unknown(shared, file->second.restored);
    }
  }
  if (shared.empty()) return;
  notes.push_back(fmt::format(
      "the runs are not independent. Each starts from the rows that earlier runs left in your {}; "
      "--copy-from gives each the same rows",
      join(shared, ", ")));
}

}  // namespace pgconc::bench
