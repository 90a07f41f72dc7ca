#include "help.hpp"

#include <fmt/core.h>

#include "options.hpp"
#include "pgconc/bench/site.hpp"

namespace pgconc::cli {
namespace {

constexpr std::string_view examples = R"(
Examples:
  pgconc --threads 800 --isolation serializable
  pgconc --threads 100,400,1600 -o results.xlsx -o report.html
  pgconc --dsn postgres://me@db/shop -f checkout.sql --clients 32 --duration 30s
)";

constexpr std::string_view exit_statuses = R"(
Exit status: 0 done; 1 could not run, or results incomplete; 2 bad usage or input;
3 a check or threshold failed; 130 interrupted.
)";

std::string line(const std::string& left, std::string_view help) {
  return fmt::format("  {:<30} {}\n", left, help);
}

std::string option_line(const Option& option) {
  const bool has_letter = !option.aliases.empty() && option.aliases[1] != '-';
  const std::string letter = has_letter ? fmt::format("{},", option.aliases.substr(0, 2)) : "";
  const char* const gap = option.value == switch_list ? "" : " ";
  return line(fmt::format("{:<3} --{}{}{}", letter, option.name, gap, option.value), option.help);
}

}  // namespace

std::string help_text(const Command& command) {
  const bool is_main = command.name.empty();
  std::string text = fmt::format(
      "{}.\n\nUsage: {}\n", command.help,
      one_line(fmt::format("pgconc {} {} {}", command.name,
                           command.options.empty() ? "" : "[OPTIONS]", command.operands)));
  if (is_main) {
    text += fmt::format("{}\nOther commands (each has --help):\n", examples);
    for (const Command& other : commands()) {
      if (&other != &command)
        text += line(fmt::format("pgconc {} {}", other.name, other.operands), other.help);
    }
  }
  for (const OptionGroup& group : option_groups()) {
    std::string lines;
    for (const Option& option : group.options) {
      if (contains(command.options, option.name)) lines += option_line(option);
    }
    const std::string_view title =
        is_main ? group.title : group.title.substr(0, group.title.find(" ("));
    if (!lines.empty()) text += fmt::format("\n{}:\n{}", title, lines);
  }
  return text.append(exit_statuses);
}

std::string version_text() {
  const results::Environment environment = bench::describe_environment();
  return fmt::format("pgconc {} (libpq {})\n", environment.version, environment.libpq);
}

}  // namespace pgconc::cli
