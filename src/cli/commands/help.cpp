#include "help.hpp"

#include <fmt/core.h>

#include "../terminal/console.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::cli {
namespace {

std::string line(const std::string& left, std::string_view help) {
  constexpr std::size_t indent = 33;
  const std::size_t width = std::max<std::size_t>(output_terminal(100).width, 80);
  return fmt::format("  {:<30} {}\n", left,
                     join(report::wrap(help, width - indent), "\n" + std::string(indent, ' ')));
}

/// "-T, --duration TIME"
std::string synopsis_of(const Option& option) {
  const bool has_letter = !option.aliases.empty() && option.aliases[1] != '-';
  const std::string letter = has_letter ? fmt::format("{},", option.aliases.substr(0, 2)) : "";
  return fmt::format("{:<3} --{}{}{}", letter, option.name, option.needs_value() ? " " : "",
                     option.value);
}

std::string option_lines(CommandSet commands) {
  std::string text;
  for (const OptionGroup& group : groups_of(commands)) {
    // A remark in a title may be untrue of a command that has only a part of the group.
    const bool is_whole =
        (group.commands & commands & (in::benchmark | in::pgbench)) != 0 || commands == in::pgconc;
    text += fmt::format(
        "\n{}:\n", group.title.substr(0, is_whole ? std::string::npos : group.title.find(" (")));
    for (const Option& option : group.options) text += line(synopsis_of(option), option.help);
  }
  return text;
}

std::string introduction(const Subcommand& command, const Strings& shown_examples) {
  return fmt::format("{}.\n\nUsage: {}\n\nExamples:\n  {}\n", command.help, usage_of(command),
                     join(shown_examples, "\n  "));
}

/// It fits 24 lines of 80 columns.
std::string first_screen(const Subcommand& benchmark) {
  Strings shown_examples = examples_of(benchmark);
  shown_examples.resize(2);
  std::string text = introduction(benchmark, shown_examples) + "\nCommon options:\n";
  for (const Option& option : std::vector<Option>{option::file, option::isolation, option::threads,
                                                  option::duration, option::dsn, option::output}) {
    const std::size_t first_sentence = std::min(option.help.find(". "), option.help.find("; "));
    text += fmt::format("  {:<21} {}\n", split(synopsis_of(option), '[').front(),
                        option.help.substr(0, first_sentence));
  }
  text += "\nCommands (pgconc COMMAND --help describes one):\n";
  Strings others;
  for (const Subcommand& command : commands()) {
    if ((command.id & (in::explore | in::import | in::watch)) != 0) {
      text += fmt::format("  {:<9} {}\n", command.name, command.help);
    } else if (&command != &benchmark) {
      others.emplace_back(command.name);
    }
  }
  return fmt::format("{}  Also: {}\n\npgconc --help-all lists every command and option.\n", text,
                     join(others, ", "));
}

}  // namespace

std::string usage_of(const Subcommand& command) {
  return one_line(fmt::format("pgconc {} {} {}", command.name, command.id == 0 ? "" : "[OPTIONS]",
                              command.operands));
}

Strings examples_of(const Subcommand& command) {
  Strings lines;
  for (const std::string& example : command.examples)
    lines.push_back(one_line(fmt::format("pgconc {} {}", command.name, example)));
  return lines;
}

std::string help_text(const Subcommand& command) {
  if (command.id == in::benchmark) return first_screen(command);
  return fmt::format("{}{}\nExit status: {}\n", introduction(command, examples_of(command)),
                     option_lines(command.id),
                     command.id == in::pgbench ? pgbench_exit_statuses : exit_statuses);
}

std::string whole_help_text() {
  std::string text = introduction(commands().front(), examples_of(commands().front()));
  text += "\nCommands (each has --help):\n";
  for (const Subcommand& command : commands()) {
    if (!command.name.empty())
      text += line(fmt::format("pgconc {} {}", command.name, command.operands), command.help);
  }
  return fmt::format(
      "{}\nDefaults are in brackets.\n{}\nExit status: {}\n\n"
      "The command pgbench takes these options instead.\n{}",
      text, option_lines(in::pgconc), exit_statuses, option_lines(in::pgbench));
}

std::string version_text() {
  const results::Environment environment = bench::describe_environment();
  std::string text =
      fmt::format("pgconc {} (libpq {})\nBuilt with:\n", environment.version, environment.libpq);
  for (const std::string& library : split(PGCONC_LIBRARIES, ',')) text += "  " + library + "\n";
  return text;
}

Exit run_generate(const Request& request) {
  const std::string kind = request.operands.empty() ? "" : request.operands.front();
  if (kind != "man" && kind != "bash" && kind != "zsh")
    throw UsageError("say what to generate: man, bash or zsh");
  print_result(kind == "man"    ? manual_page()
               : kind == "bash" ? bash_completion()
                                : zsh_completion());
  return Exit::done;
}

}  // namespace pgconc::cli
