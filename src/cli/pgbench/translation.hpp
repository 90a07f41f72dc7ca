#pragma once

#include "flags.hpp"
#include "pgconc/bench/bench.hpp"
#include "pgconc/workloads/pgbench.hpp"

/// From pgbench's options to pgconc's own terms. All of these throw `UsageError`.
namespace pgconc::cli::pgbench {

db::Target target_of(const OptionValues& settings);

/// For -i.
workloads::pgbench::Layout layout_of(const OptionValues& settings);

/// Any unambiguous start of a name will do.
const workloads::pgbench::BuiltIn& find_built_in(const std::string& name);

/// All of a benchmark that the command line decides.
struct PgbenchPlan {
  explicit PgbenchPlan(const OptionValues& settings);

  /// Completes the job with what the server has said.
  void make_plan(const std::string& default_level);

  bench::Job job;  ///< with one task
  bool uses_built_in = false;
  Strings files;                      ///< of its scripts
  Strings titles;                     ///< of all its scripts, as the summary names them
  workloads::pgbench::Layout layout;  ///< of the tables; for the user's scripts, only the scale
  bool names_failures = false;
  std::optional<Duration> latency_limit;
  std::optional<Duration> progress_interval;

 private:
  plan::Product product_;
};

}  // namespace pgconc::cli::pgbench
