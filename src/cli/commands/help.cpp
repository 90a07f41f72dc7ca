#include "help.hpp"

#include <fmt/core.h>

#include "../terminal/console.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::cli {
namespace {

struct Example {
  std::string_view command;
  std::string_view arguments;
};

constexpr Example examples[] = {
    {"", "--threads 800 --isolation serializable"},
    {"", "--threads 100,400,1600 -o results.xlsx -o report.html"},
    {"", "--dsn postgres://me@db/shop -f checkout.sql --clients 32 --duration 30s"},
    {"", "--load shop.dump -f checkout.sql --clients 16 --duration 5s"},
    {"", "-f checkout.sql -c 64 --tune rate=100..20000 --require 'p99<50ms' --load shop.dump"},
    {"pgbench", "-i -s 10 shop"},
    {"pgbench", "-c 16 -j 2 -T 60 -P 10 shop"},
    {"pgbench", "-n -f checkout.sql -c 16 -T 10 --max-tries 10 --isolation all shop"},
    {"list", "update_random_row"},
    {"report", "-o report.html"},
    {"report", "results.json --baseline read_committed"},
    {"compare", "old.json new.json --fail-on-regression 10%"},
    {"explore", "--load shop.dump -f checkout.sql -f refund.sql"},
    {"explore", "--task smallbank -o found.spec"},
    {"explore", "--setup tables.sql -f book.sql --isolation read_committed --require anomalies=0"},
    {"anomalies", "P4 --isolation read_committed,repeatable_read"},
    {"import", "postgresql.log -o shop/ --load shop.dump"},
    {"watch", "--dsn postgres://me@db/shop --duration 60s"},
    {"drop", "--dsn postgres://me@db/shop"},
    {"generate", "bash > pgconc.bash"},
};

/// These head a benchmark's help, and stand again in their groups.
constexpr std::string_view common_options[] = {
    "task", "file", "isolation", "threads", "clients", "duration", "dsn", "output", "dry-run"};

std::string line(const std::string& left, std::string_view help) {
  constexpr std::size_t indent = 33;
  const std::size_t width = std::max<std::size_t>(output_terminal(100).width, 80);
  return fmt::format("  {:<30} {}\n", left,
                     join(report::wrap(help, width - indent), "\n" + std::string(indent, ' ')));
}

std::string option_line(const Option& option) {
  const bool has_letter = !option.aliases.empty() && option.aliases[1] != '-';
  const std::string letter = has_letter ? fmt::format("{},", option.aliases.substr(0, 2)) : "";
  const char* const gap = option.value == switch_list ? "" : " ";
  return line(fmt::format("{:<3} --{}{}{}", letter, option.name, gap, option.value), option.help);
}

std::string own_options(const OwnSyntax& syntax) {
  std::string text;
  for (const OptionGroup& group : syntax.groups) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) text += option_line(option);
  }
  return fmt::format("{}\nExit status: {}\n", text, syntax.exit_statuses);
}

/// Some options mean something of their own to one command.
Option as_meant_by(const Subcommand& command, Option option) {
  struct Meaning {
    std::string_view command, option, value, help;
  };
  constexpr Meaning meanings[] = {
      {"import", "output", "FOLDER", "Where the scripts, their values and pgconc.toml go"},
      {"import", "load", "FILE", "A dump to read the schema from"},
      {"explore", "output", "FILE",
       "Also write .json, .csv, .md, .txt, .html, .ods, .xlsx, or .spec for isolationtester"},
      {"explore", "require", "LIMITS",
       "Exit with 3 unless each level meets 'anomalies=0,deadlocks=0'"},
      {"explore", "task", "LIST", "Built-in tasks (see pgconc list) or .sql files"},
      {"explore", "seed", "N", "Seed of the search, to repeat an earlier one"},
      {"explore", "setup", "FILE", "Creates the tables, in --schema"}};
  for (const Meaning& meaning : meanings) {
    if (meaning.command != command.name || meaning.option != option.name) continue;
    option.value = meaning.value;
    option.help = meaning.help;
  }
  return option;
}

std::string overview() {
  std::string text = "\nCommon options (defaults in brackets):\n";
  for (const std::string_view name : common_options) text += option_line(*find_option(name));
  text += "\nOther commands (each has --help):\n";
  for (const Subcommand& other : commands()) {
    if (!other.name.empty())
      text += line(fmt::format("pgconc {} {}", other.name, other.operands), other.help);
  }
  return text;
}

}  // namespace

std::string usage_of(const Subcommand& command) {
  return one_line(fmt::format("pgconc {} {} {}", command.name,
                              command.options.empty() ? "" : "[OPTIONS]", command.operands));
}

Strings examples_of(const Subcommand& command) {
  Strings lines;
  for (const Example& example : examples) {
    if (example.command == command.name)
      lines.push_back(one_line(fmt::format("pgconc {} {}", example.command, example.arguments)));
  }
  return lines;
}

Strings spellings_of(const Option& option) {
  return split(
      fmt::format("--{}{}{}", option.name, option.aliases.empty() ? "" : ",", option.aliases), ',');
}

std::string help_text(const Subcommand& command) {
  const bool is_main = command.name.empty();
  std::string text = fmt::format("{}.\n\nUsage: {}\n", command.help, usage_of(command));
  if (const Strings lines = examples_of(command); !lines.empty())
    text += fmt::format("\nExamples:\n  {}\n", join(lines, "\n  "));
  if (command.own_syntax != nullptr) return text + own_options(*command.own_syntax);
  if (is_main) text += overview();
  for (const OptionGroup& group : option_groups()) {
    std::string lines;
    for (const Option& option : group.options) {
      if (contains(command.options, option.name))
        lines += option_line(as_meant_by(command, option));
    }
    const std::string_view title =
        is_main ? group.title : group.title.substr(0, group.title.find(" ("));
    if (!lines.empty()) text += fmt::format("\n{}:\n{}", title, lines);
  }
  return fmt::format("{}\nExit status: {}\n", text, exit_statuses);
}

std::string version_text() {
  const results::Environment environment = bench::describe_environment();
  std::string text =
      fmt::format("pgconc {} (libpq {})\nBuilt with:\n", environment.version, environment.libpq);
  for (const std::string& library : split(PGCONC_LIBRARIES, ',')) text += "  " + library + "\n";
  return text;
}

}  // namespace pgconc::cli
