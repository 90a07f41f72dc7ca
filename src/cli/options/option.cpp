#include "option.hpp"

#include <set>

namespace pgconc::cli {
namespace {

std::vector<OptionGroup>& option_table() {
  static std::vector<OptionGroup> groups;
  return groups;
}

}  // namespace

Strings Option::spellings() const {
  return split(dashed() + (aliases.empty() ? "" : ",") + std::string(aliases), ',');
}

bool heading(std::string_view title, CommandSet commands) {
  option_table().push_back({title, commands, {}});
  return true;
}

Option declare(Option option) {
  option.commands |= option_table().back().commands;
  return option_table().back().options.emplace_back(std::move(option));
}

bool reword(Option option, CommandSet commands, std::string_view help) {
  option.commands = commands;
  option.help = help;
  option_table().back().options.push_back(std::move(option));
  return true;
}

bool share(const std::vector<Option>& options) {
  for (const Option& option : options) reword(option, option_table().back().commands, option.help);
  return true;
}

Option option_of(const plan::Axis& axis) {
  Option made{axis.option_name(), axis.option.aliases,
              axis.is(plan::Axis::on_or_off) ? switch_list : "LIST", axis.option.help,
              option::per_variant};
  made.axis = &axis;
  if (axis.is(plan::Axis::in_explore)) made.commands |= in::explore;
  if (axis.is(plan::Axis::level)) made.commands |= in::anomalies;
  if (!axis.is(plan::Axis::names_work)) made.traits |= option::shapes_load;
  return made;
}

bool declare_axes(plan::HelpHeading group) {
  for (const plan::Axis& axis : plan::axes()) {
    if (axis.option.group == group) declare(option_of(axis));
  }
  return true;
}

std::vector<OptionGroup> groups_of(CommandSet commands) {
  std::vector<OptionGroup> groups;
  std::set<std::string> names;
  for (const OptionGroup& group : option_table()) {
    OptionGroup kept{group.title, group.commands, {}};
    for (const Option& option : group.options) {
      if ((option.commands & commands) != 0 && names.insert(option.name).second)
        kept.options.push_back(option);
    }
    if (!kept.options.empty()) groups.push_back(std::move(kept));
  }
  return groups;
}

std::vector<Option> options_of(CommandSet commands) {
  std::vector<Option> options;
  for (const OptionGroup& group : groups_of(commands))
    options.insert(options.end(), group.options.begin(), group.options.end());
  return options;
}

const Option* find_option(std::string_view name) {
  static const std::vector<Option> all = options_of(in::pgconc);
  return first_where(all, [&](const Option& option) { return option.name == name; });
}

}  // namespace pgconc::cli
