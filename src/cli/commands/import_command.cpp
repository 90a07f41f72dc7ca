#include <fmt/core.h>

#include <filesystem>

#include "../options/data_choice.hpp"
#include "../options/target_choice.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "commands.hpp"
#include "import_summary.hpp"
#include "pgconc/db/explicit_target.hpp"

namespace pgconc::cli {
namespace {

using import::Benchmark;
using import::LogOptions;

LogOptions read_log_options(const Request& request) {
  const OptionValues& settings = request.settings;
  LogOptions options{request.operands, settings.text(option::log_line_prefix)};
  if (options.paths.empty())
    throw UsageError("name a log, or - for standard input: pgconc import postgresql.log -o shop/");
  if (contains(options.paths, "-") && settings.text(option::load) == "-")
    throw UsageError("standard input cannot be both the log and the file of --load");
  options.share = settings.get(option::sampled);
  auto& filter = options.filter;
  for (const auto& [option, names] : {std::pair(option::only_database, &filter.databases),
                                      {option::only_user, &filter.users},
                                      {option::only_application, &filter.applications}}) {
    for (const Given& item : settings.items(option)) names->push_back(item.text);
  }
  filter.since = settings.get(option::since);
  filter.until = settings.get(option::until);
  if (filter.since && filter.until && *filter.since >= *filter.until)
    throw UsageError("--until must be later than --since");
  options.progress = [](std::int64_t bytes) {
    if (has_status_line()) show_status(fmt::format("Reading the log: {} MB", bytes / 1'000'000));
  };
  return options;
}

std::string read_output_folder(const OptionValues& settings) {
  if (!settings.has(option::output_folder))
    throw UsageError("name a folder for the scripts, as in -o shop/");
  const Given& given = settings.last(option::output_folder);
  if (settings.all(option::output_folder).size() > 1) given.fail("give one folder");
  given.parse(import::check_folder);
  return given.text;
}

/// A throwaway cluster for the dump of that option.
site::ServerOptions cluster_for(const Option& dump, const OptionValues& settings) {
  Request request;
  for (const Given& given : settings.all(dump)) request.settings.add(option::load, given);
  for (const Option& option : {option::pg_bin, option::data_dir}) {
    for (const Given& given : settings.all(option)) request.settings.add(option, given);
  }
  site::ServerOptions server =
      choose_servers_with_data(request, /*ignores_environment=*/true).front();
  server.copy.warn = print_warning;
  server.cluster.is_durable = false;
  return server;
}

/// Where the schema is to be read, if anywhere. PGHOST and the like do not ask for that.
std::optional<site::ServerOptions> choose_schema_source(const Request& request) {
  const OptionValues& settings = request.settings;
  const std::optional<std::string> target = first_target_option(settings);
  if (target && settings.has(option::load))
    throw UsageError(fmt::format("the schema comes from --load or from --{}; give one", *target));
  if (target) {
    site::ServerOptions server = choose_server(settings);
    // Choosing a cluster for --start forgets PGHOST and the like.
    for (std::optional<db::Target>* each : {&server.target, &server.admin}) {
      if (*each && settings.has(option::start)) *each = db::made_explicit(**each);
    }
    return server;
  }
  if (settings.has(option::load)) return cluster_for(option::load, settings);
  if (settings.has(option::start)) return cluster_for(option::start, settings);
  settings.refuse({option::admin_dsn, option::pg_bin, option::data_dir},
                  "this needs --load or --dsn");
  return std::nullopt;
}

Benchmark make_with_schema(const import::LoggedMix& mix, const std::string& name,
                           const site::ServerOptions& source,
                           const std::optional<site::ServerOptions>& start, bool has_end) {
  const Stop& stop = stop_on_signals();
  const ServerWork work;
  std::shared_ptr<const import::Rehearsal> rehearsal;
  if (start) {
    print_progress("Replaying the log on the dump of --start, in a throwaway cluster");
    site::ServerUnderTest server(*start, stop);
    rehearsal = import::rehearse(mix, server.session(), has_end);
  }
  if (source.target) {
    db::Session session(source.admin.value_or(*source.target), &stop);
    print_progress("Reading the schema of " + session.name());
    return import::make_benchmark(mix, name, &session, rehearsal.get());
  }
  print_progress("Loading the data into a throwaway cluster, to read its schema");
  site::ServerUnderTest server(source, stop);
  return import::make_benchmark(mix, name, &server.session(), rehearsal.get());
}

/// Puts the dumps into the config. Returns the options for the data that it could not take, which
/// never name the target itself, whose tables a run would change.
std::string name_data(Benchmark& benchmark, const std::string& folder,
                      const OptionValues& settings) {
  if (const std::optional<std::string> start = dump_from(folder, option::start, settings))
    import::name_dump(benchmark, option::start.name, *start);
  const std::optional<std::string> dsn = settings.text(option::dsn);
  if (dsn) return " " + option::copy_from.dashed() + " " + shell_quoted(db::without_password(*dsn));
  const bool has_end = settings.has(option::load) || first_target_option(settings);
  const std::optional<std::string> load =
      dump_from(folder, has_end ? option::load : option::start, settings);
  if (!load) return " " + option::load.dashed() + " DUMP";
  import::name_dump(benchmark, option::load.name, *load);
  return {};
}

}  // namespace

Exit run_import(const Request& request) {
  const LogOptions options = read_log_options(request);
  const std::string folder = read_output_folder(request.settings);
  const std::optional<site::ServerOptions> source = choose_schema_source(request);
  std::optional<site::ServerOptions> start;
  if (request.settings.has(option::start)) {
    if (request.settings.text(option::start) == "-")
      request.settings.last(option::start).fail("give a file, not standard input");
    start = cluster_for(option::start, request.settings);
  }
  // Until a server is involved there is nothing to clean up, so a signal simply ends the process.
  const std::shared_ptr<const import::LoggedMix> mix = import::read_logs(options);
  show_status("");
  const std::string name =
      (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename();
  Benchmark benchmark =
      source ? make_with_schema(*mix, name, *source, start, request.settings.has(option::load))
             : import::make_benchmark(*mix, name, nullptr);
  const std::string data = name_data(benchmark, folder, request.settings);
  if (import::write_folder(folder, benchmark.files))
    print_requested(fmt::format("Replaced the files of the last import in {}", folder));
  print_result(import_summary(benchmark, folder, data, output_terminal(80).width));
  return Exit::done;
}

}  // namespace pgconc::cli
