#include "arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "../commands/help.hpp"
#include "config.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::cli {
namespace {

bool is_option(std::string_view argument) {
  return argument.size() > 1 && argument[0] == '-';
}

const Subcommand& choose_command(Strings& arguments) {
  if (!arguments.empty() && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  if (arguments.empty() || is_option(arguments[0])) return commands().front();
  Strings names;
  for (const Subcommand& command : commands()) {
    if (command.name.empty()) continue;
    names.emplace_back(command.name);
    if (command.name != arguments[0]) continue;
    arguments.erase(arguments.begin());
    return command;
  }
  throw UsageError(unknown_name("command", db::without_password(arguments[0]), names) +
                   " To name a database, use --dbname or --dsn.");
}

/// "-h" is pgbench's option for the host, and most programs' for help.
bool asks_for_help(const Strings& arguments) {
  return contains(arguments, "--help") || contains(arguments, "-?") ||
         (!arguments.empty() && arguments.back() == "-h");
}

[[noreturn]] void reject_option(const std::string& argument, const Subcommand& command) {
  const std::string typed =
      starts_with(argument, "--") ? split(argument, '=')[0] : argument.substr(0, 2);
  static const std::map<Strings, std::string> pgbench_only = {
      {{"-b", "--builtin"}, "use --task tpcb, simple_update or select_only"},
      {{"-S", "--select-only"}, "use --task select_only"},
      {{"-N", "--skip-some-updates"}, "use --task simple_update"},
      {{"-i", "--initialize", "-I", "--init-steps"},
       "--task tpcb loads its own tables, and --keep-schema keeps them"},
      {{"-F", "--fillfactor", "--partitions", "--partition-method", "--foreign-keys",
        "--tablespace", "--index-tablespace"},
       "make such tables in a --setup of your own"},
      {{"--unlogged-tables"}, "use --unlogged"},
      {{"-L", "--latency-limit"}, "see --deadline and --require"},
      {{"--failures-detailed", "--verbose-errors"}, "failures are always listed by their cause"},
      {{"--show-script"}, "use pgconc list TASK"},
      {{"--progress-timestamp"}, "-P counts from the start of each run"}};
  for (const auto& [spellings, advice] : pgbench_only) {
    if (!contains(spellings, typed)) continue;
    throw UsageError(fmt::format(
        "{} is an option of pgconc pgbench, which takes pgbench's command line. Here, {}", typed,
        advice));
  }
  if (typed.size() == 2) throw UsageError(fmt::format("unknown option '{}'; see --help", typed));
  if (find_option(typed.substr(2)) != nullptr) {
    throw UsageError(
        fmt::format("{} is not an option of {}", typed,
                    command.name.empty() ? "a benchmark" : fmt::format("pgconc {}", command.name)));
  }
  Strings valid = {"--help"};
  for (const Option& option : options_of(command.id)) valid.push_back(option.dashed());
  throw UsageError(unknown_name("option", typed, valid));
}

/// In "--pacing off", the option would be on, and "off" the name of the database.
void reject_loose_switches(const Strings& arguments) {
  constexpr std::string_view states[] = {"on", "off", "true", "false"};
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string& before = arguments[i - 1];
    const Option* const option =
        starts_with(before, "--") ? find_option(before.substr(2)) : nullptr;
    if (option != nullptr && option->value == switch_list &&
        contains(states, to_lower(split(arguments[i], ',').front()))) {
      throw UsageError(fmt::format("write {}={}, with an equals sign", before, arguments[i]));
    }
  }
}

Request read_options(const Strings& arguments, const Subcommand& command) {
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  const std::vector<Option> options = options_of(command.id);
  for (const Option& option : options) {
    const std::string spellings = join(option.spellings(), ",");
    (option.needs_value() ? parser.add_option(spellings) : parser.add_flag(spellings))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  try {
    Strings reversed(arguments.rbegin(), arguments.rend());
    parser.parse(reversed);
  } catch (const CLI::ArgumentMismatch& error) {
    throw UsageError(split(error.what(), ':')[0] + " needs a value");
  } catch (const CLI::Error& error) {
    throw UsageError(error.what());
  }
  Request request;
  bool options_ended = false;
  for (const std::string& argument : parser.remaining()) {
    if (argument == "--" && !std::exchange(options_ended, true)) continue;
    if (!options_ended && is_option(argument)) reject_option(argument, command);
    request.operands.push_back(argument);
  }
  for (const Option& option : options) {
    for (const std::string& text : parser.get_option(option.dashed())->results()) {
      request.settings.add(option, text);
      if (option.is_flag() && text != "true" && text != "false")
        request.settings.last(option).fail("takes no value");
    }
  }
  return request;
}

}  // namespace

std::string show_command(const Strings& arguments, const OptionValues& settings) {
  Strings shown = {"pgconc"};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::string argument = arguments[i];
    if (i > 0 && arguments[i - 1] == option::pass.dashed()) argument = "***";
    if (const std::string start = option::pass.dashed() + "="; starts_with(argument, start))
      argument = start + "***";
    for (const Option& option :
         {option::dsn, option::admin_dsn, option::dbname, option::copy_from}) {
      for (const Given& given : settings.all(option)) {
        if (!ends_with(argument, given.text)) continue;
        argument.replace(argument.size() - given.text.size(), given.text.size(),
                         db::without_password(given.text));
      }
    }
    shown.push_back(shell_quoted(argument));
  }
  return join(shown, " ");
}

Invocation parse_arguments(const Strings& arguments) {
  Strings rest = arguments;
  const Subcommand& command = choose_command(rest);
  if (contains(rest, "--help-all")) return {&command, {}, whole_help_text()};
  if (asks_for_help(rest)) return {&command, {}, help_text(command)};
  if (command.id == in::pgbench) return {&command, {{}, {}, rest}, std::nullopt};
  if (contains(rest, "--version") || contains(rest, "-V")) return {&command, {}, version_text()};
  reject_loose_switches(rest);
  Request request = read_options(rest, command);
  if (request.operands.size() > command.most_operands) {
    const bool lacks_database =
        command.most_operands == 0 && (option::dbname.commands & command.id) != 0;
    throw UsageError(fmt::format(
        "unexpected argument '{}'; {}",
        db::without_password(request.operands[command.most_operands]),
        lacks_database ? "name a database with --dbname" : "a list takes commas and no spaces"));
  }
  // As for pgbench, a benchmark's operand is the database. A stray item of a list is not.
  if (command.name.empty() && !request.operands.empty()) {
    const std::string& operand = request.operands[0];
    if (to_number(operand) || ends_with(operand, ".sql") || ends_with(operand, ".toml") ||
        request.settings.has(option::dbname)) {
      throw UsageError(
          fmt::format("unexpected argument '{}'; a list takes commas and no spaces. Give a script "
                      "with -f, and a config file with --config",
                      db::without_password(operand)));
    }
    request.settings.add(option::dbname, Given{operand, "the database's name", ""});
  }
  request.command_line = show_command(arguments, request.settings);
  request = with_config_files(std::move(request));
  request.unchecked = request.settings;
  request.settings = request.settings.checked_for(command.id);
  for (Request::Variant& variant : request.variants)
    variant.settings = variant.settings.checked_for(command.id);
  return {&command, std::move(request), std::nullopt};
}

}  // namespace pgconc::cli
