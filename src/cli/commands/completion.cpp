#include <fmt/core.h>

#include "../options/config.hpp"
#include "help.hpp"
#include "pgconc/workloads/anomalies.hpp"
#include "pgconc/workloads/catalogue.hpp"

namespace pgconc::cli {
namespace {

/// What may stand for an option's value, or for a command's operands.
struct Choices {
  Strings words;
  bool files = false;
  bool folders = false;
};

/// An option whose help ends in a list, as "Before a retry: none, jitter [none]" does, takes its
/// items. The default is one too.
Strings listed_in(std::string_view help) {
  if (const std::size_t colon = help.find(": "); colon != help.npos) help.remove_prefix(colon + 2);
  Strings words;
  for (const std::string& item : split(replace_all(replace_all(help, " [", ", "), "]", ""), ',')) {
    const std::string word(trim(item));
    if (word.empty() || word[0] < 'a' || word[0] > 'z' || contains(word, ' ')) return {};
    if (!contains(word, ':')) add_once(words, word);
  }
  return words;
}

Choices choices_of(const Option& option) {
  if (option.name == option::task.name) return {workloads::known_names()};
  if (option.name == option::study.name) return {with_studies({})};
  if (starts_with(option.value, "FILE")) return {{}, true};
  if (starts_with(option.value, "FOLDER") || option.name == option::pg_bin.name)
    return {{}, false, true};
  return {listed_in(option.help)};
}

Choices choices_of(const Subcommand& command) {
  Strings words;
  if (command.name.empty()) {
    for (const Subcommand& other : commands()) {
      if (&other != &command) words.emplace_back(other.name);
    }
  } else if (command.name == "list") {
    words = with_studies(workloads::known_names());
  } else if (command.name == "anomalies") {
    for (const auto& scenario : workloads::scenarios()) words.push_back(scenario.name);
  } else if (command.name == "generate") {
    words = {"man", "bash", "zsh"};
  }
  return {words, words.empty() && command.most_operands > 0};
}

/// The branches of a shell's `case` on the command's name. The benchmark's takes any other word.
template <typename Body>
std::string command_branches(const Body& body) {
  std::string text;
  for (auto command = commands().rbegin(); command != commands().rend(); ++command) {
    text +=
        fmt::format("    {}) {} ;;\n", command->name.empty() ? "*" : command->name, body(*command));
  }
  return text;
}

std::string bash_reply(const Choices& choices) {
  if (choices.files) return "reply=(-f)";
  return choices.folders ? "reply=(-d)" : fmt::format("reply=(-W '{}')", join(choices.words, " "));
}

constexpr std::string_view bash_script =
    R"(# Completion of pgconc for bash, as `pgconc generate bash` writes it.
_pgconc() {{
  local word=$2 previous=$3 options reply
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case ${{COMP_WORDS[1]}} in
{}  esac
  case $previous in
{}    *) [[ $word == -* ]] && reply=(-W "$options") ;;
  esac
  local earlier=
  if [[ ${{reply[0]}} == -W ]]; then
    earlier=${{word%"${{word##*,}}"}} # the items of a list that are complete
  else
    compopt -o filenames
  fi
  mapfile -t COMPREPLY < <(compgen -P "$earlier" "${{reply[@]}}" -- "${{word#"$earlier"}}")
}}
complete -F _pgconc pgconc
)";

std::string zsh_action(const Choices& choices) {
  if (choices.files || choices.folders) return choices.files ? "_files" : "_files -/";
  return choices.words.empty() ? " " : "_sequence compadd - " + join(choices.words, " ");
}

std::string zsh_specification(const Option& option, const std::string& spelling) {
  std::string help(option.help);
  for (const std::string mark : {"\\", "[", "]"}) help = replace_all(help, mark, "\\" + mark);
  if (!option.needs_value()) return fmt::format("{}[{}]", spelling, help);
  return fmt::format("*{}{}[{}]:{}:{}", spelling, starts_with(spelling, "--") ? "=" : "+", help,
                     option.value, zsh_action(choices_of(option)));
}

}  // namespace

std::string bash_completion() {
  const std::string by_command = command_branches([](const Subcommand& command) {
    Strings names = {"help", "help-all", "version"};
    for (const Option& option : options_of(command.id)) add_once(names, option.name);
    return fmt::format("options='--{}' {}", join(names, " --"), bash_reply(choices_of(command)));
  });
  std::string by_option;
  for (const Option& option : options_of(in::pgconc)) {
    if (!option.needs_value()) continue;
    by_option += fmt::format("    {}) {} ;;\n", join(option.spellings(), " | "),
                             bash_reply(choices_of(option)));
  }
  return fmt::format(bash_script, by_command, by_option);
}

std::string zsh_completion() {
  const std::string by_command = command_branches([](const Subcommand& command) {
    Strings words = {"--help", "--help-all"};
    if (command.id != in::pgbench) words.emplace_back("--version");
    for (const Option& option : options_of(command.id)) {
      for (const std::string& spelling : option.spellings())
        words.push_back(shell_quoted(zsh_specification(option, spelling)));
    }
    const Choices operands = choices_of(command);
    words.push_back(operands.files ? "'*:FILE:_files'"
                                   : fmt::format("'1::NAME:({})'", join(operands.words, " ")));
    return fmt::format("{}_arguments \\\n      {}",
                       command.name.empty() ? "" : "shift words; ((CURRENT--)); ",
                       join(words, " \\\n      "));
  });
  return fmt::format(
      "#compdef pgconc\n# As `pgconc generate zsh` writes it.\n"
      "case ${{${{words[1,CURRENT-1]}}[2]}} in\n{}esac\n",
      by_command);
}

}  // namespace pgconc::cli
