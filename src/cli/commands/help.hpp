#pragma once

#include "commands.hpp"

/// What pgconc says of itself. All of it comes from the tables of commands and options.
namespace pgconc::cli {

std::string help_text(const Subcommand& command);
std::string whole_help_text();
std::string version_text();
/// In roff, for man.
std::string manual_page();
std::string bash_completion();
std::string zsh_completion();

/// "pgconc report [OPTIONS] [FILE...]"
std::string usage_of(const Subcommand& command);
/// Whole command lines.
Strings examples_of(const Subcommand& command);

inline constexpr std::string_view exit_statuses =
    "0 all was tested, and held; 1 could not run, or something was not\n"
    "tested; 2 bad usage or input; 3 a check, requirement or gate failed, which\n"
    "takes precedence over 1; 130 interrupted.";
inline constexpr std::string_view pgbench_exit_statuses =
    "0 done, 1 could not start, 2 an error ended a client, 130 interrupted.";

}  // namespace pgconc::cli
