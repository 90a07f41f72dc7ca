#include "parsers.hpp"

#include <fmt/core.h>

#include "pgconc/base/error.hpp"
#include "pgconc/base/list.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/script/script.hpp"

namespace pgconc::cli {
namespace {

[[noreturn]] void refuse_form(const std::string& text, std::string_view form) {
  throw UsageError(fmt::format("'{}' is not {}", text, form));
}

/// What stands before and after the equals sign at `equals`.
std::pair<std::string, std::string> halves(const std::string& text, std::size_t equals,
                                           std::string_view form) {
  const std::string name(trim(text.substr(0, equals)));
  if (equals == std::string::npos || name.empty()) refuse_form(text, form);
  return {name, text.substr(equals + 1)};
}

/// The name goes into SQL and a configuration file as it is. The server ignores its letter case.
std::pair<std::string, std::string> setting_and_rest(const std::string& text,
                                                     std::string_view form) {
  const auto [name, rest] = halves(text, text.find('='), form);
  if (to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") != name.npos)
    refuse_form(text, form);
  return {replace_all(to_lower(name), "-", "_"), rest};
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

std::string with_unit(const std::string& time) {
  return to_number(trim(time)) ? time + "s" : time;
}

}  // namespace

Duration parse_positive_duration(const std::string& text) {
  const Duration duration = parse_duration(text);
  if (duration <= Duration::zero()) throw UsageError("the time must be above zero");
  return duration;
}

Duration parse_seconds(const std::string& text) {
  return parse_positive_duration(with_unit(text));
}

Duration parse_whole_seconds(const std::string& text) {
  return std::chrono::seconds(count_in<1>(text));
}

Duration parse_progress_interval(const std::string& text) {
  const Duration interval = parse_seconds(text);
  if (interval < std::chrono::milliseconds(100)) throw UsageError("give at least 0.1 seconds");
  return interval;
}

Duration parse_sample_interval(const std::string& text) {
  const Duration interval = parse_duration(text);
  if (interval != Duration::zero() &&
      (interval < std::chrono::milliseconds(1) || interval > std::chrono::hours(1))) {
    throw UsageError("give a time from 1ms to 1h, or 0 for no sampling");
  }
  return interval;
}

double parse_margin(const std::string& text) {
  const double margin = parse_percentage(text);
  if (margin <= 0 || margin >= 1) throw UsageError("it must be above 0% and below 100%");
  return margin;
}

double parse_slowdown(const std::string& text) {
  const double threshold = parse_percentage(text);
  if (threshold >= 1) throw UsageError("throughput cannot fall by 100% or more");
  return threshold;
}

double parse_share(const std::string& text) {
  const double number = to_number(trim(text)).value_or(0);
  if (!(number > 0 && number <= 1)) refuse_form(text, "a number above 0 and at most 1");
  return number;
}

std::string parse_host(const std::string& text) {
  // Messages show a host's name, and this one may hold a password.
  if (has_text(text, "://")) throw UsageError("this is a URI; give it to --dsn");
  return text;
}

std::string parse_ports(const std::string& text) {
  for (const std::string& port : split_list(text)) count_in<1, 65535>(port);
  return text;
}

std::string parse_schema(const std::string& text) {
  // The server would cut a longer name short, and pgconc would then not find its tables.
  if (text.empty() || text.size() > 63) throw UsageError("a schema's name has 1 to 63 bytes");
  if (starts_with(text, "pg_") || text == "$user")
    throw UsageError("PostgreSQL reserves this name");
  return text;
}

std::string parse_sqlstate(const std::string& text) {
  std::string code = text;
  for (char& c : code) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (code.size() != 5 ||
      code.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string::npos) {
    refuse_form(text, "an SQLSTATE. An SQLSTATE has five characters, such as 23505");
  }
  return code;
}

NamedAxis parse_define(const std::string& text) {
  constexpr std::string_view form = "NAME=VALUE or NAME=V1,V2";
  const auto [name, list] = halves(text, text.find('='), form);
  if (!script::is_variable_name(name)) refuse_form(text, form);
  const plan::Axis& declared = plan::axis_named(name);
  const bool is_own = declared.is(plan::Axis::variable);
  NamedAxis axis{is_own ? name : std::string(plan::define_prefix) + name};
  for (const std::string& item : split_list(list))
    add_once(axis.values, is_own ? declared.parse(item).front() : defined_value(item));
  return axis;
}

NamedAxis parse_set(const std::string& text) {
  const auto [name, list] = setting_and_rest(text, "NAME=VALUE or NAME=V1,V2");
  NamedAxis axis{std::string(plan::set_prefix) + name};
  for (const std::string& item : split_list(list)) {
    if (item.empty())
      throw UsageError(fmt::format("'{}' has an empty item; an empty value is ''", text));
    add_once(axis.values, set_value(item));
  }
  return axis;
}

NamedAxis parse_level(const std::string& text) {
  auto [name, list] = halves(text, text.rfind('='), "SCRIPT=LEVEL, as in checkout=serializable");
  if (ends_with(to_lower(name), ".sql")) name.resize(name.size() - 4);
  NamedAxis axis{std::string(plan::level_prefix) + name};
  for (const std::string& item : split_list(list)) {
    for (const plan::AxisValue& level : plan::axis_named(axis.name).parse(item))
      add_once(axis.values, level);
  }
  return axis;
}

NamedAxis parse_event(const std::string& text) {
  const auto [time, list] =
      halves(text, text.find('='), "TIME=WHAT, as in 10s=migrate.sql or 5s=crash");
  NamedAxis axis{std::string(plan::at_prefix) + format_duration(parse_duration(with_unit(time)))};
  for (const std::string& item : split_list(list)) {
    if (item.empty()) throw UsageError(fmt::format("'{}' has an empty item", text));
    add_once<plan::AxisValue>(axis.values, item);
  }
  return axis;
}

SettingRange parse_range(const std::string& text) {
  constexpr std::string_view form = "NAME=LOW..HIGH";
  const auto [name, range] = setting_and_rest(text, form);
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) refuse_form(text, form);
  return {name, std::string(trim(range.substr(0, dots))),
          std::string(trim(range.substr(dots + 2)))};
}

plan::AxisValue defined_value(const std::string& text) {
  const std::optional<std::int64_t> integer = to_integer(text);
  return integer && std::to_string(*integer) == text ? plan::AxisValue(*integer)
                                                     : plan::AxisValue(text);
}

std::string parse_probe(const std::string& text) {
  if (!starts_with(text, "/") || any_of(text, [](unsigned char c) { return c <= ' '; }))
    throw UsageError("give a path with no spaces, as in /products");
  return text;
}

}  // namespace pgconc::cli
