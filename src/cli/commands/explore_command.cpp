#include <fmt/core.h>

#include "../options/accept_file.hpp"
#include "../options/data_choice.hpp"
#include "../options/imported.hpp"
#include "../options/job.hpp"
#include "../options/target_choice.hpp"
#include "../options/task_choice.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "../terminal/progress.hpp"
#include "checkpoint.hpp"
#include "commands.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/db/explicit_target.hpp"
#include "pgconc/explore/explore.hpp"
#include "pgconc/results/exploration.hpp"
#include "pricing.hpp"
#include "verdict.hpp"

namespace pgconc::cli {
namespace {

explore::SearchLimits read_search_limits(const OptionValues& settings) {
  const explore::SearchLimits usual;
  return {settings.get(option::budget).value_or(usual.budget),
          settings.get(option::max_schedules).value_or(1'000'000'000),
          settings.get(option::max_transactions).value_or(usual.transactions)};
}

analysis::Criteria read_limits_on_findings(const OptionValues& settings) {
  analysis::Criteria criteria;
  for (const Given& given : settings.all(option::require)) {
    for (const analysis::Requirement& requirement : given.parse(option::require.parse)) {
      if (analysis::applies_to_exploration(requirement)) {
        criteria.requirements.push_back(requirement);
      } else if (given.is_typed()) {
        given.fail(fmt::format(
            "explore does not measure '{}'. It takes anomalies=0, deadlocks=0 and failed=0",
            requirement.text));
      }
    }
  }
  return criteria;
}

std::optional<workloads::Task> read_migration(const OptionValues& settings, const bench::Job& job) {
  if (!settings.has(option::migration)) return std::nullopt;
  std::set<std::string> defined;
  for (const auto& entry : workloads::variables_of(job.plan.cells.front().conditions))
    defined.insert(entry.first);
  return std::optional<workloads::Task>(
      std::in_place, read_event_script(settings.last(option::migration)), defined);
}

void show_search(const explore::SearchProgress& progress) {
  static TimePoint next;
  if (Clock::now() < next) return;
  next = Clock::now() + std::chrono::milliseconds(100);
  show_status(fmt::format(
      "{} of {} done | {} | {}", with_commas(static_cast<double>(progress.pairs_played)),
      counted(progress.pairs, "pair"), counted(progress.plays, "schedule"), progress.task));
}

/// A set-up or a script may reach any table of its database, so that is always one of pgconc's.
void make_private(site::ServerOptions& server) {
  if (server.copy.source) return;
  // A pooler cannot lead to a new database.
  if (server.admin) server.target = std::exchange(server.admin, std::nullopt);
  if (server.target) server.target = db::made_explicit(*server.target);
  server.copy.source = lab::no_data();
  db::forget_environment();
}

}  // namespace

Exit run_explore(const Request& request) {
  const OptionValues& settings = request.settings;
  if (!request.variants.empty())
    throw UsageError(
        "explore takes one set of scripts, so its config file can have no [[variant]]");
  if (!settings.has(option::task) && !settings.has(option::file))
    throw UsageError("name the scripts to explore with -f, or a built-in task with --task");
  std::vector<site::ServerOptions> server_options = choose_servers_with_data(request);
  if (server_options.size() > 1) throw UsageError("explore works on one server");
  const bench::Job job = make_explore_job(request, explore::connections_needed);
  const std::optional<workloads::Task> migration = read_migration(settings, job);
  explore::Inquiry inquiry{job.tasks,
                           job.plan,
                           static_cast<std::uint64_t>(job.options.seed),
                           job.options.schema,
                           job.options.schema_was_named,
                           read_search_limits(settings),
                           settings.flag(option::show_values),
                           job.options.keep_schema,
                           bench::available_cores(),
                           settings.get(option::workers),
                           migration ? &*migration : nullptr};
  if (has_status_line()) inquiry.progress = show_search;
  explore::check_explorable(inquiry, job.options.private_copy);
  const std::vector<LeftOut> left_out = left_out_by_import(settings);
  const Output output(request);
  if (job.tasks.size() > 1) output.allow_only({report::Format::junit, report::Format::accept_file});
  const analysis::Accepted accepted = read_accept_file(settings);
  const analysis::Criteria criteria = read_limits_on_findings(settings);
  results::Results results = bench::pending_results(job);
  results.environment.command = request.command_line;
  results.environment.repetitions = 1;
  for (const std::string& note : std::exchange(results.notes, {})) print_warning(note);
  confirm_server(settings, server_options.front(), "Create a database on it, and explore that");
  make_private(server_options.front());
  server_options.front().copy.keep = job.options.keep_schema;
  results.cells.clear();
  results.axes.clear();

  const Stop& stop = stop_on_signals();
  analysis::record(results, criteria);
  {
    std::optional<site::ServerUnderTest> server;
    const ServerWork work;
    Progress progress(job, std::nullopt);
    follow_load(server_options.front(), progress, results.notes);
    server_options.front().cluster.is_durable = false;
    server_options.front().cluster.connections =
        explore::most_workers(inquiry) * explore::connections_needed;
    inquiry.loading = server_options.front().copy.progress;
    server.emplace(server_options.front(), stop);
    print_progress(fmt::format("Exploring for up to {} on {}",
                               format_duration(inquiry.limits.budget),
                               report::describe_target(server->description())));
    explore::explore_tasks(inquiry, *server, stop, results);
  }
  if (!results.exploration) throw Interrupted();
  for (const LeftOut& each : left_out)
    results.exploration->add_untested({each.script, each.reason});
  analysis::mark_accepted(results, accepted);
  add_pricing_commands(request, job, results);
  const Exit of_output = Checkpoint(output).finish(results);
  stop.throw_if_requested();
  return std::max({exit_for_results(results), exit_for(criteria, results), of_output});
}

}  // namespace pgconc::cli
