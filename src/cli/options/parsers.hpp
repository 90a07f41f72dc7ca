#pragma once

#include "pgconc/base/units.hpp"
#include "pgconc/plan/conditions.hpp"

/// From the text of an option to its value. All of these throw `UsageError`.
namespace pgconc::cli {

/// Every JSON reader keeps a whole number exact up to here.
inline constexpr std::int64_t largest_seed = (std::int64_t{1} << 53) - 1;

template <std::int64_t Low, std::int64_t High = INT32_MAX>
std::int64_t count_in(const std::string& text) {
  return parse_count(text, Low, High);
}

Duration parse_positive_duration(const std::string& text);
/// As in pgbench, a bare number is in seconds.
Duration parse_seconds(const std::string& text);
Duration parse_whole_seconds(const std::string& text);
Duration parse_progress_interval(const std::string& text);
Duration parse_sample_interval(const std::string& text);

double parse_margin(const std::string& text);
double parse_slowdown(const std::string& text);
double parse_share(const std::string& text);

std::string parse_host(const std::string& text);
std::string parse_ports(const std::string& text);
std::string parse_schema(const std::string& text);
std::string parse_sqlstate(const std::string& text);

/// The value of an option such as `--set work_mem=4MB,8MB`, whose axis the user names.
struct NamedAxis {
  std::string name;
  std::vector<plan::AxisValue> values;
};
NamedAxis parse_define(const std::string& text);
NamedAxis parse_set(const std::string& text);
NamedAxis parse_level(const std::string& text);
/// The paths of scripts stay as they were typed.
NamedAxis parse_event(const std::string& text);

struct SettingRange {
  std::string name;
  std::string low;
  std::string high;
};
SettingRange parse_range(const std::string& text);

/// A variable's value. Text stays as typed, so "007" is not 7; only a plain integer becomes a
/// number.
plan::AxisValue defined_value(const std::string& text);

std::string parse_probe(const std::string& text);

}  // namespace pgconc::cli
