#include <fmt/core.h>

#include "../options/arguments.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/plan/axis.hpp"
#include "run_reporter.hpp"

namespace pgconc::cli::pgbench {
namespace {

/// The release whose manual this follows. Programs that choose options by the version read it.
constexpr std::string_view release = "18.0";

/// Answers the options after which pgbench does nothing else. False if none is given.
bool answer_question(const OptionValues& settings) {
  if (settings.has(flag::version)) {
    print_result(fmt::format("pgbench (PostgreSQL) {} by pgconc {}\n", release,
                             bench::describe_environment().version));
    return true;
  }
  if (const auto name = settings.text(flag::show_script)) {
    const workloads::pgbench::BuiltIn& script = find_built_in(*name);
    print_aside(fmt::format("-- {}: {}\n{}\n", script.name, script.title, script.text));
    return true;
  }
  const std::vector<Given>& names = settings.all(flag::builtin);
  if (none_of(names, [](const Given& name) { return name.text == "list"; })) return false;
  print_aside("Available builtin scripts:\n");
  for (const workloads::pgbench::BuiltIn& script : workloads::pgbench::built_ins())
    print_aside(fmt::format("  {:>13}: {}\n", script.name, script.title));
  print_aside("\n");
  return true;
}

Exit initialize(const OptionValues& settings) {
  const workloads::pgbench::Layout layout = layout_of(settings);
  const Stop& stop = stop_on_signals();
  const ServerWork work;
  db::Session session(target_of(settings), &stop);
  TimePoint start;
  TimePoint shown;
  const auto say = [&](const std::string& line) {
    print_requested(line);
    start = shown = Clock::now();
  };
  const auto show = [&](std::int64_t sent, std::int64_t all) {
    const TimePoint now = Clock::now();
    if (settings.has(option::quiet) && sent < all && now < shown + std::chrono::seconds(5)) return;
    shown = now;
    const double seconds = to_seconds(now - start);
    const std::string line = fmt::format(
        "{} of {} tuples ({}%) of pgbench_accounts done (elapsed {:.2f} s, remaining {:.2f} s)",
        sent, all, 100 * sent / all, seconds,
        seconds * static_cast<double>(all - sent) / static_cast<double>(sent));
    has_status_line() ? show_status(line) : print_requested(line);
  };
  workloads::pgbench::initialize(session, layout, {say, show}, stop);
  return Exit::done;
}

/// Asks the server what the command line leaves open.
void complete_plan(const OptionValues& settings, PgbenchPlan& benchmark, const Stop& stop) {
  db::Session session(target_of(settings), &stop);
  print_result(fmt::format("pgbench ({}, server {}.{}) by pgconc {}\n", release,
                           session.server_version() / 10000, session.server_version() % 10000,
                           bench::describe_environment().version));
  workloads::pgbench::Layout& layout = benchmark.layout;
  if (benchmark.uses_built_in) layout = workloads::pgbench::read_layout(session);
  if (benchmark.uses_built_in && settings.has(flag::scale)) {
    print_requested(fmt::format(
        "pgbench: warning: scale option ignored, using count from pgbench_branches table ({})",
        layout.scale));
  }
  // PostgreSQL runs read uncommitted as read committed.
  const std::string level = replace_all(session.query("SHOW default_transaction_isolation").text(),
                                        "uncommitted", "committed");
  benchmark.make_plan(plan::to_text(plan::axis_named(plan::isolation_axis).parse(level).front()));
}

Exit run(const Request& request) {
  const OptionValues& settings = request.settings;
  PgbenchPlan benchmark(settings);
  Output output(request, benchmark.files);
  output.allow_only({});
  output.print_on_standard_error();
  const Stop& stop = stop_on_signals();
  Checkpoint checkpoint(output);
  std::optional<ServerWork> work(std::in_place);
  complete_plan(settings, benchmark, stop);
  benchmark.job.processes = request.processes;
  results::Results results = bench::pending_results(benchmark.job);
  results.environment.command = request.command_line;
  RunReporter reporter(settings, benchmark, checkpoint, stop);
  {
    site::ServersUnderTest servers;
    servers.emplace_back(site::ServerOptions{target_of(settings)}, stop);
    bench::run(benchmark.job, servers, stop, reporter, results);
  }
  work.reset();
  const auto has_run = [](const results::Cell& cell) { return !cell.runs.empty(); };
  const Exit of_output = any_of(results.cells, has_run) ? checkpoint.finish(results) : Exit::done;
  stop.throw_if_requested();
  if (reporter.has_ended_a_client()) return Exit::client_ended;
  for (const results::Cell& cell : results.cells) {
    if (!reporter.all_ran() && cell.error) throw RunError(*cell.error);
  }
  return of_output;
}

}  // namespace
}  // namespace pgconc::cli::pgbench

namespace pgconc::cli {

Exit run_pgbench(const Request& raw) {
  try {
    Request request{pgbench::read_command_line(raw.operands), {}, {}, "", raw.processes};
    const OptionValues& settings = request.settings;
    if (pgbench::answer_question(settings)) return Exit::done;
    if (raw.processes->has_launcher())
      throw UsageError("pgconc pgbench runs on one machine. For several, use pgconc's own options");
    Strings words = raw.operands;
    words.insert(words.begin(), "pgbench");
    request.command_line = show_command(words, settings);
    set_verbosity(false, settings.has(pgbench::flag::debug));
    return settings.has(pgbench::flag::initialize) ? pgbench::initialize(settings)
                                                   : pgbench::run(request);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    // pgbench has one status for every reason not to start.
    print_requested(std::string("pgbench: error: ") + error.what());
    return Exit::incomplete;
  }
}

}  // namespace pgconc::cli
