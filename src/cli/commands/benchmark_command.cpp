#include <fmt/core.h>

#include "../options/application_choice.hpp"
#include "../options/criteria.hpp"
#include "../options/data_choice.hpp"
#include "../options/imported.hpp"
#include "../options/job.hpp"
#include "../options/target_choice.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "../terminal/progress.hpp"
#include "checkpoint.hpp"
#include "commands.hpp"
#include "verdict.hpp"

namespace pgconc::cli {
namespace {

Exit test_connection(const std::vector<site::ServerOptions>& all, bench::LoadProcesses& processes) {
  const Stop& stop = stop_on_signals();
  const ServerWork work;
  for (site::ServerOptions options : all) {
    options.copy = {};
    const site::ServerUnderTest server(options, stop);
    processes.check_reach(server.load_target(), stop);
    print_result(fmt::format("Connected to {}\n", report::describe_target(server.description())));
  }
  return Exit::done;
}

/// For a dry run: names the user's servers, and gives the warnings that a run would begin with.
void look_at_targets(const bench::Job& job, const std::vector<site::ServerOptions>& servers,
                     results::Results& results) {
  for (const site::ServerOptions& server : servers) {
    results::TargetRecord& target = results.targets.emplace_back();
    target.throwaway = !server.target;
    target.name = server.target ? server.target->name() : "throwaway";
    target.label = server.label;
    for (const std::string& warning : bench::warnings_for_dry_run(job, server))
      print_warning(warning);
  }
}

}  // namespace

Exit run_benchmark(const Request& as_given) {
  Request request = as_given;
  const std::unique_ptr<bench::LoadProcesses> application = choose_application_load(request);
  const OptionValues& settings = request.settings;
  std::vector<site::ServerOptions> server_options =
      application ? std::vector{cluster_for_application(request)}
                  : choose_servers_with_data(request);
  bench::Job job = make_job(request, server_options);
  const Output output(request);
  output.allow_only({report::Format::junit});
  const bool is_throwaway = !server_options.front().target;
  if (!is_throwaway) refuse_cluster_axes(request);
  results::Results results = bench::pending_results(job);
  results.environment.command = request.command_line;
  results.environment.lists_statements = settings.flag(option::per_statement);
  results.environment.target_arguments = server_arguments(request);
  const analysis::Criteria criteria = read_criteria(settings, results);
  if (const auto note = note_of_left_out(settings)) results.notes.push_back(*note);
  for (const std::string& note : results.notes) print_warning(note);
  if (settings.flag(option::dry_run)) {
    look_at_targets(job, server_options, results);
    output.print([&](report::Format format, const report::Terminal& terminal) {
      return format == report::Format::json
                 ? report::render(results, format)
                 : report::render(report::plan_document(results), format, terminal);
    });
    print_progress(describe_length(job));
    return Exit::done;
  }
  if (settings.flag(option::test_connection))
    return test_connection(server_options, *job.processes);
  if (application) confirm_commands(settings, read_commands(settings));
  confirm_server(settings, server_options.front(), "Put load on it");
  if (is_throwaway && job.options.keep_schema) {
    print_warning("--keep-schema keeps nothing: the throwaway cluster is removed at the end");
  }

  const Stop& stop = stop_on_signals();
  analysis::record(results, criteria);
  Checkpoint checkpoint(output, job.processes->has_launcher());
  for (const std::string& warning : job.processes->warnings(job)) print_warning(warning);
  if (job.processes->has_launcher()) {
    print_progress(fmt::format(
        "If an MPI rank dies, the launcher ends the whole job. Then 'pgconc report' on "
        "{} shows the finished runs, and 'pgconc drop' removes any tables that are left.",
        results.environment.host));
  }
  {
    // It outlasts `work`: removing a large cluster's files may be slow, but is not stuck.
    site::ServersUnderTest servers;
    const ServerWork work;
    Progress progress(job, settings.get(option::progress), &checkpoint);
    for (site::ServerOptions& options : server_options) {
      follow_load(options, progress, results.notes);
      options.cluster.connections += job.most_connections();
      options.cluster.slow_disk = job.slows_disk();
      const site::ServerUnderTest& server = servers.emplace_back(options, stop);
      print_progress("Running on " + report::describe_target(server.description()));
      for (const std::string& warning : server.warnings()) print_warning(warning);
    }
    print_progress(describe_length(job));
    bench::run(job, servers, stop, progress, results);
  }
  const Exit of_output = checkpoint.finish(results);
  const Exit of_results = exit_for_results(results);
  stop.throw_if_requested();
  return std::max({of_results, exit_for(criteria, results), of_output});
}

}  // namespace pgconc::cli
