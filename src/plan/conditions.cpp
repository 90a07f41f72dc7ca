#include "pgconc/plan/conditions.hpp"

#include <fmt/core.h>

#include "pgconc/base/units.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::plan {

std::string to_text(const AxisValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  return {};
}

std::optional<double> to_number(const AxisValue& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return std::nullopt;
}

const AxisValue& Conditions::operator[](std::string_view axis) const {
  static const AxisValue null;
  const auto found = values_.find(axis);
  return found == values_.end() ? null : found->second;
}

std::optional<std::int64_t> Conditions::integer(std::string_view axis) const {
  const auto* integer = std::get_if<std::int64_t>(&(*this)[axis]);
  return integer != nullptr ? std::optional(*integer) : std::nullopt;
}

Duration Conditions::duration(std::string_view axis) const {
  return from_seconds(to_number((*this)[axis]).value_or(0) / 1000);
}

bool slows_disk(const Conditions& conditions) {
  return conditions.duration(flush_latency_axis) > Duration::zero() ||
         conditions.integer(flush_iops_axis).value_or(0) > 0;
}

namespace {

std::map<std::string, std::string> values_under(std::string_view prefix,
                                                const Conditions& conditions) {
  std::map<std::string, std::string> values;
  for (const auto& [axis, value] : conditions.values()) {
    if (starts_with(axis, prefix) && !is_null(value))
      values[axis.substr(prefix.size())] = to_text(value);
  }
  return values;
}

struct Tried {
  std::map<std::string, std::string> settings;
  ScriptLevels levels;
  std::string sql;
};

Tried tried_in(const Conditions& conditions) {
  Tried tried;
  const std::string text = conditions.text(try_axis);
  if (text == "none") return tried;
  Strings items = split(text, ';');
  for (; !items.empty(); items.erase(items.begin())) {
    const std::string item = one_line(items.front());
    const std::size_t equals = item.find('=');
    const std::string name = to_lower(trim(std::string_view(item).substr(0, equals)));
    if (equals != std::string::npos && !name.empty() && !contains(name, ' ')) {
      tried.settings[name] = trim(std::string_view(item).substr(equals + 1));
    } else if (ends_with(to_lower(item), to_lower(deferrable_clause))) {
      tried.levels[item.substr(0, item.size() - deferrable_clause.size())] = deferrable_level;
    } else {
      break;
    }
  }
  tried.sql = trim(join(items, ";"));
  return tried;
}

}  // namespace

std::map<std::string, std::string> settings_of(const Conditions& conditions) {
  std::map<std::string, std::string> settings = tried_in(conditions).settings;
  settings.merge(values_under(set_prefix, conditions));
  return settings;
}

ScriptLevels script_levels_of(const Conditions& conditions) {
  ScriptLevels levels = tried_in(conditions).levels;
  levels.merge(values_under(level_prefix, conditions));
  return levels;
}

std::string sql_to_try(const Conditions& conditions) {
  return tried_in(conditions).sql;
}

std::vector<PlannedEvent> events_of(const Conditions& conditions) {
  std::vector<PlannedEvent> events;
  for (const auto& [time, what] : values_under(at_prefix, conditions)) {
    if (what != "none") events.push_back({parse_duration(time), what});
  }
  sort_by(events, [](const PlannedEvent& each) { return each.time; });
  return events;
}

bool has_failure(const Conditions& conditions) {
  const std::map<std::string, std::string> events = values_under(at_prefix, conditions);
  return any_of(events, [](const auto& event) {
    return PlannedEvent{{}, event.second}.is_failure();
  });
}

Conditions Conditions::without(std::string_view axis) const {
  Conditions copy = *this;
  copy.values_.erase(std::string(axis));
  return copy;
}

Conditions Conditions::essential() const {
  Conditions kept;
  for (const auto& [name, value] : values_) {
    const Axis* axis = find_axis(name);
    if (is_null(value) || (axis != nullptr && axis->is_default(value))) continue;
    kept.set(name, value);
  }
  return kept;
}

}  // namespace pgconc::plan
