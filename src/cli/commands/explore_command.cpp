#include <fmt/core.h>

#include <filesystem>

#include "../options/accept_file.hpp"
#include "../options/application_choice.hpp"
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
#include "pgconc/app/recording.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/db/explicit_target.hpp"
#include "pgconc/explore/requests.hpp"
#include "pgconc/results/exploration.hpp"
#include "pricing.hpp"
#include "verdict.hpp"

namespace pgconc::cli {
namespace {

explore::SearchLimits read_search_limits(const OptionValues& settings,
                                         const explore::SearchLimits& usual = {}) {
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

Exit finish(results::Results& results, const Output& output, const analysis::Criteria& criteria,
            const Stop& stop) {
  const Exit of_output = Checkpoint(output).finish(results);
  stop.throw_if_requested();
  return std::max({exit_for_results(results), exit_for(criteria, results), of_output});
}

/// Each has two instances of the application, which take much memory.
constexpr std::int64_t usual_workers_for_application = 4;

Exit explore_application(const Request& request) {
  const OptionValues& settings = request.settings;
  settings.refuse({option::task, option::file, option::setup, option::check, option::migration,
                   option::level, option::define, option::set, option::expect, option::keep_schema},
                  "this is for scripts, and not for a recorded application");
  explore::RequestInquiry inquiry{"", read_commands(settings), recording_folder(settings)};
  inquiry.name = settings.text(option::name)
                     .value_or(std::filesystem::canonical(inquiry.folder).filename().string());
  const std::vector<plan::AxisValue> chosen = settings.axis_values(option::isolation);
  for (const std::string& level : plan::isolation_levels()) {
    if (chosen.empty() || contains(chosen, plan::AxisValue(level))) inquiry.levels.push_back(level);
  }
  inquiry.limits = read_search_limits(settings, {std::chrono::minutes(5)});
  inquiry.shows_values = settings.flag(option::show_values);
  if (has_status_line()) inquiry.progress = show_search;
  inquiry.finding = [](const std::string& summary) { print_progress("Found: " + summary); };
  const Output output(request);
  const analysis::Accepted accepted = read_accept_file(settings);
  const analysis::Criteria criteria = read_limits_on_findings(settings);
  site::ServerOptions options = cluster_for_application(request);
  options.cluster.is_durable = false;
  app::read_surroundings(inquiry.folder);
  confirm_commands(settings, inquiry.commands);

  results::Results results;
  results.environment = bench::describe_environment();
  results.environment.command = request.command_line;
  results.environment.repetitions = 1;
  analysis::record(results, criteria);
  const Stop& stop = stop_on_signals();
  {
    site::ServersUnderTest servers;
    const ServerWork work;
    inquiry.start = Clock::now();
    const std::int64_t workers = settings.get(option::workers)
                                     .value_or(std::min<std::int64_t>(
                                         bench::available_cores(), usual_workers_for_application));
    // A dump that is slow to load would leave no time for the search.
    do {
      servers.emplace_back(options, stop);
      options.copy.warn = [](const std::string&) {};
    } while (static_cast<std::int64_t>(servers.size()) < workers &&
             (settings.has(option::workers) ||
              Clock::now() < inquiry.start + inquiry.limits.budget / 20));
    results.targets = {servers.front().description()};
    print_progress(fmt::format("Exploring for up to {} on {}",
                               format_duration(inquiry.limits.budget),
                               report::describe_target(results.targets.front())));
    results.exploration =
        std::make_shared<results::Exploration>(explore::explore_requests(inquiry, servers, stop));
  }
  if (std::optional<std::string>& error = results.exploration->error) {
    if (const std::string lines = app::take_last_lines(*error); !lines.empty())
      print_error(*error + lines);
  }
  results.complete = !stop.requested() && !results.exploration->error;
  if (!inquiry.commands.traffic.empty()) {
    results.exploration->command =
        fmt::format("pgconc --config {} -c 16", shell_quoted(settings.last(option::config).text));
  }
  analysis::mark_accepted(results, accepted);
  return finish(results, output, criteria, stop);
}

}  // namespace

Exit run_explore(const Request& request) {
  const OptionValues& settings = request.settings;
  if (!request.variants.empty())
    throw UsageError(
        "explore takes one set of scripts, so its config file can have no [[variant]]");
  if (settings.has(option::app)) return explore_application(request);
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
  return finish(results, output, criteria, stop);
}

}  // namespace pgconc::cli
