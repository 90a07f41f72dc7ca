#pragma once

#include <string_view>
#include <vector>

#include "pgconc/plan/axis.hpp"

namespace pgconc::cli {

/// An option of the command line, and so a key of config files.
struct Option {
  std::string name;
  std::string_view aliases;  ///< as "-j" or "-d,--db"
  std::string_view value;    ///< its name in --help; empty for a flag
  std::string_view help;
  bool in_variant = false;  ///< a [[variant]] may set it
  plan::HelpHeading axes = plan::HelpHeading::none;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
  bool for_benchmark = true;  ///< `pgconc` with no command takes them
};

/// The `value` of an option that is a flag, or with "=" a list of "off" and "on".
inline constexpr std::string_view switch_list = "[=off,on]";

/// Every option, in the order of --help.
const std::vector<OptionGroup>& option_groups();

/// Every option. A command ignores those keys of a config file that it does not take.
Strings all_options();
/// The options of a benchmark.
Strings benchmark_options();
/// What explore takes besides a target and output.
Strings explore_options();
/// Those that choose a server.
Strings target_options();
/// Those that choose a format and files.
Strings output_options();
Strings gate_options();
Strings import_options();

const Option* find_option(std::string_view name);

}  // namespace pgconc::cli
