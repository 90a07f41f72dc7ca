#include "setting_choice.hpp"

#include <fmt/core.h>

#include "criteria.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/base/list.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::cli {
namespace {

void read_define(const Given& given, Axes& axes) {
  const std::size_t equals = given.text.find('=');
  const std::string name(trim(given.text.substr(0, equals)));
  if (equals == std::string::npos || !script::is_variable_name(name)) {
    given.fail(fmt::format("'{}' is not NAME=VALUE or NAME=V1,V2", given.text));
  }
  const plan::Axis& axis = plan::axis_named(name);
  const bool is_own = axis.is(plan::Axis::variable);
  std::vector<plan::AxisValue>& values =
      axes[is_own ? name : std::string(plan::define_prefix) + name];
  values.clear();
  for (const std::string& item : split_list(given.text.substr(equals + 1))) {
    add_once(values, is_own ? Given{item, given.origin, ""}.parse(axis.parse).front()
                            : defined_value(item));
  }
}

/// The name goes into SQL and a configuration file as it is. The server ignores its letter case.
std::pair<std::string, std::string> name_and_rest(const Given& given, std::string_view form) {
  const std::size_t equals = given.text.find('=');
  std::string name = to_lower(trim(given.text.substr(0, equals)));
  if (equals == std::string::npos || name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") != std::string::npos) {
    given.fail(fmt::format("'{}' is not {}", given.text, form));
  }
  return {replace_all(name, "-", "_"), given.text.substr(equals + 1)};
}

/// A number, where it reads back as typed, so that it sorts and plots as one.
plan::AxisValue set_value(const std::string& item) {
  if (item.size() > 1 && item.front() == '\'' && item.back() == '\'') {
    return defined_value(replace_all(item.substr(1, item.size() - 2), "''", "'"));
  }
  const std::optional<double> number = to_number(item);
  if (number && contains(item, '.') && plan::to_text(*number) == item) return *number;
  return defined_value(item);
}

void read_set(const Given& given, Axes& axes) {
  const auto [name, list] = name_and_rest(given, "NAME=VALUE or NAME=V1,V2");
  std::vector<plan::AxisValue>& values = axes[std::string(plan::set_prefix) + name];
  values.clear();
  for (const std::string& item : split_list(list)) {
    if (item.empty())
      given.fail(fmt::format("'{}' has an empty item; an empty value is ''", given.text));
    add_once(values, set_value(item));
  }
}

void read_level(const Given& given, Axes& axes) {
  const std::size_t equals = given.text.rfind('=');
  std::string name(trim(given.text.substr(0, equals)));
  if (equals == std::string::npos || name.empty())
    given.fail(fmt::format("'{}' is not SCRIPT=LEVEL, as in checkout=serializable", given.text));
  if (ends_with(to_lower(name), ".sql")) name.resize(name.size() - 4);
  const std::string axis = std::string(plan::level_prefix) + name;
  axes[axis].clear();
  for (const std::string& item : split_list(given.text.substr(equals + 1))) {
    for (const plan::AxisValue& level :
         Given{item, given.origin, ""}.parse(plan::axis_named(axis).parse))
      add_once(axes[axis], level);
  }
}

void read_event(const Given& given, Axes& axes) {
  const std::size_t equals = given.text.find('=');
  if (equals == std::string::npos)
    given.fail(fmt::format("'{}' is not TIME=WHAT, as in 10s=migrate.sql or 5s=crash", given.text));
  const std::string time(trim(given.text.substr(0, equals)));
  const Duration offset =
      Given{to_number(time) ? time + "s" : time, given.origin, ""}.parse(parse_duration);
  std::vector<plan::AxisValue>& values =
      axes[std::string(plan::at_prefix) + format_duration(offset)];
  if (!values.empty())
    given.fail("two events have this time; a list, as in 5s=a.sql,b.sql, compares them");
  for (const std::string& item : split_list(given.text.substr(equals + 1))) {
    if (item.empty()) given.fail(fmt::format("'{}' has an empty item", given.text));
    const bool is_word = item == "none" || plan::PlannedEvent{{}, item}.is_failure();
    add_once<plan::AxisValue>(values,
                              is_word ? item : Given{item, given.origin, given.folder}.path());
  }
}

}  // namespace

plan::AxisValue defined_value(const std::string& text) {
  const std::optional<std::int64_t> integer = to_integer(text);
  return integer && std::to_string(*integer) == text ? plan::AxisValue(*integer)
                                                     : plan::AxisValue(text);
}

void read_named_axes(const Settings& settings, Axes& axes) {
  for (const Given& given : settings.all("define")) read_define(given, axes);
  for (const Given& given : settings.all("set")) read_set(given, axes);
  for (const Given& given : settings.all("level")) read_level(given, axes);
  for (const Given& given : settings.all("at")) read_event(given, axes);
}

std::optional<bench::Tune> read_tune(const Settings& settings) {
  if (!settings.has("tune")) return std::nullopt;
  const Given& given = settings.all("tune").back();
  if (settings.all("tune").size() > 1) given.fail("a search is for one setting; give it once");
  const auto [name, range] = name_and_rest(given, "NAME=LOW..HIGH");
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) given.fail(fmt::format("'{}' is not NAME=LOW..HIGH", given.text));
  // It takes the place of a study's or a file's list, but must not hide a slip.
  for (const Given& set : settings.all("set")) {
    if (set.origin == "--set" && name_and_rest(set, "NAME=VALUE or NAME=V1,V2").first == name) {
      set.fail(name + " is being tuned; give it to --set or to --tune");
    }
  }
  const bool is_capacity = plan::axis_named(name).is(plan::Axis::sizes_load);
  if (is_capacity && name != "scale" && !settings.has("require"))
    given.fail("say what each load must meet, as in --require 'p99<50ms'");
  if (is_capacity && settings.has(name) && settings.all(name).back().origin == "--" + name)
    given.fail(fmt::format("{0} is being searched; remove --{0}", name));
  if (is_capacity && settings.has("precision"))
    given.fail("a search for capacity takes no --precision");
  const auto accepts = [is_capacity,
                        requirements = read_requirements(settings)](const results::Cell& cell) {
    return is_capacity ? analysis::shortfall_of(cell, requirements).empty()
                       : analysis::compliance_of(cell, requirements).ok;
  };
  return bench::Tune{name, std::string(trim(range.substr(0, dots))),
                     std::string(trim(range.substr(dots + 2))), accepts};
}

}  // namespace pgconc::cli
