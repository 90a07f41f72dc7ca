#pragma once

#include "../commands/commands.hpp"

namespace pgconc::cli {

struct Invocation {
  const Subcommand* command = nullptr;
  Request request;
  std::optional<std::string> answer;  ///< to --help or --version; nothing else is then done
};

/// Folds in config files, and checks each value. Throws `UsageError`, which never repeats a
/// password.
Invocation parse_arguments(const Strings& arguments);

/// For a shell, with the passwords that `settings` hold left out.
std::string show_command(const Strings& arguments, const OptionValues& settings);

}  // namespace pgconc::cli
