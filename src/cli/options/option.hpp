#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pgconc/plan/axis.hpp"

/// The table of options. `options.hpp` and `pgbench/flags.hpp` fill it, in the order of --help.
namespace pgconc::cli {

/// A set of the commands that have options.
using CommandSet = unsigned;

namespace in {
enum : CommandSet {
  benchmark = 1U << 0U,
  report = 1U << 1U,
  compare = 1U << 2U,
  explore = 1U << 3U,
  anomalies = 1U << 4U,
  import = 1U << 5U,
  watch = 1U << 6U,
  drop = 1U << 7U,
  record = 1U << 8U,
  pgbench_init = 1U << 9U,
  pgbench_run = 1U << 10U,

  pgbench = pgbench_init | pgbench_run,
  pgconc = pgbench_init - 1,  ///< all but pgbench; their options are the keys of config files
  table_makers = benchmark | explore | anomalies,
  server_users = table_makers | import | watch | drop,
  reporters = table_makers | report | compare | watch,
};
}  // namespace in

namespace option {
enum Trait : unsigned {
  per_variant = 1U << 0U,  ///< a [[variant]] may set it
  repeats = 1U << 1U,      ///< its values add up; of any other option, the last one counts
  commas = 1U << 2U,       ///< each value is a list; implied where the value is called LIST
  by_name = 1U << 3U,      ///< NAME=VALUE, and so a table in a config file
  merges = 1U << 4U,       ///< the command line adds to a config file's values
  is_input = 1U << 5U,     ///< a file that -o must not overwrite
  names_task = 1U << 6U,
  shapes_load = 1U << 7U,  ///< the benchmark that explore suggests keeps it
  names_server = 1U << 8U,
};
}  // namespace option

/// The `value` of an option that is a flag, or with "=" a list of "off" and "on".
inline constexpr std::string_view switch_list = "[=off,on]";

struct Option {
  std::string name;
  std::string_view aliases;  ///< as "-j" or "-d,--db"
  std::string_view value;    ///< its name in --help; empty for a flag
  std::string_view help;
  unsigned traits = 0;
  CommandSet commands = 0;                      ///< besides those of its heading
  void (*check)(const std::string&) = nullptr;  ///< throws `UsageError` for a bad value or item
  const plan::Axis* axis = nullptr;             ///< that it sets

  bool is(option::Trait trait) const { return (traits & trait) != 0; }
  bool is_flag() const { return value.empty(); }
  bool needs_value() const { return !is_flag() && value != switch_list; }
  bool is_list() const { return is(option::commas) || value == "LIST" || value == switch_list; }
  bool takes_several() const { return is_list() || is(option::repeats); }
  std::string dashed() const { return "--" + name; }
  /// `dashed()`, then the aliases.
  Strings spellings() const;
};

/// An option whose text stands for a `Value`.
template <typename Value>
struct TypedOption : Option {
  Value (*parse)(const std::string&);
};

struct OptionGroup {
  std::string_view title;
  CommandSet commands;
  std::vector<Option> options;
};

/// Starts a group, to which the options that are declared next belong. These commands take them.
bool heading(std::string_view title, CommandSet commands = in::benchmark);

/// A flag, or an option that takes any text.
Option declare(Option option);

/// `Parse` makes the value from the text, or throws `UsageError`. It must have no other effect.
template <auto Parse>
auto declare(Option option) {
  option.check = [](const std::string& text) { static_cast<void>(Parse(text)); };
  return TypedOption<decltype(Parse(std::string()))>{
      declare(std::move(option)), [](const std::string& text) { return Parse(text); }};
}

/// Gives `option` to more commands, under the current heading, with a help of their own.
bool reword(Option option, CommandSet commands, std::string_view help);

/// Gives `options` to the commands of the current heading too.
bool share(const std::vector<Option>& options);

/// The options of the axes that stand under this heading.
bool declare_axes(plan::HelpHeading group);
Option option_of(const plan::Axis& axis);

/// The options that any of `commands` takes, each name once.
std::vector<OptionGroup> groups_of(CommandSet commands);
std::vector<Option> options_of(CommandSet commands);

/// For a name that a user typed. Null unless it is one of `in::pgconc`.
const Option* find_option(std::string_view name);

}  // namespace pgconc::cli
