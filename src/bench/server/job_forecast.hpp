#pragma once

#include "pgconc/bench/bench.hpp"
#include "pgconc/db/forecast.hpp"
#include "pgconc/db/protection.hpp"

namespace pgconc::bench {

/// What is the user's on a target. Every refusal, announcement and question goes by this.
db::Protection::Scope users_scope(const Options& options, bool is_throwaway);

/// Of all the cells of a job on one target, before any set-up has run.
struct JobForecast {
  db::Forecast load;
  std::int64_t writing_runs = 0;
  std::map<std::string, db::Forecast> files;  ///< set-ups and resets, by name
  db::Forecast unmeant;  ///< `written` and `mistaken`, as `add_unmeant` fills them
};

/// A task with a set-up is meant for tables of its own. Of its load, only writes to the user's rows
/// are taken to be meant. This adds the rest to `unmeant`.
void add_unmeant(db::Forecast& unmeant, const db::Forecast& forecast, bool is_load);

/// With no session it goes by the names in the files alone.
JobForecast forecast_job(const Job& job, const std::string& label, db::Session* session);

/// Of a cell's scripts. `path` is their search path; empty for the session's own.
db::Forecast forecast_load(db::Forecaster& forecaster, const workloads::Task& task,
                           const plan::PlannedCell& cell, const std::string& path);

/// The runs that the plan gives a task on a target, at least.
std::int64_t planned_runs(const Job& job, std::size_t task, const std::string& label);

/// pgconc neither audits nor undoes what the scripts of --at do.
Strings warnings_of_events(const Job& job, const std::string& target);

/// None if nothing of the user's is at stake.
Strings warnings_of(const JobForecast& forecast, const Job& job, const std::string& target);

}  // namespace pgconc::bench
