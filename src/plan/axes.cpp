#include <fmt/core.h>

#include <cmath>

#include "pgconc/base/error.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/plan/conditions.hpp"

namespace pgconc::plan {
namespace {

using namespace std::chrono_literals;
using Values = std::vector<Value>;

constexpr Backoff default_jitter{1ms, 100ms};

template <std::int64_t Highest>
Values counts(std::string_view item) {
  return {parse_count(item, 1, Highest)};
}

Values levels(std::string_view item) {
  const std::string name = replace_all(replace_all(one_line(to_lower(item)), " ", "_"), "-", "_");
  if (name == "all") return {isolation_levels().begin(), isolation_levels().end()};
  if (contains(isolation_levels(), name)) return {name};
  if (name == "read_uncommitted") {
    throw UsageError("PostgreSQL runs read uncommitted as 'read_committed'; use that");
  }
  Strings valid = isolation_levels();
  valid.emplace_back("all");
  throw UsageError(unknown_name("isolation level", item, valid));
}

Values rates(std::string_view item) {
  const std::optional<double> rate = pgconc::to_number(trim(item));
  if (!rate || *rate < 0.001 || *rate > 1e8) {
    throw UsageError(
        fmt::format("'{}' is not a number of transactions a second from 0.001 to 100000000", item));
  }
  if (*rate == std::floor(*rate)) return {static_cast<std::int64_t>(*rate)};
  return {*rate};
}

/// As milliseconds, so that they sort and plot as numbers.
Values delays(std::string_view item) {
  const Duration delay = parse_duration(item);
  if (delay > 1s || (delay > 0s && delay < 1us)) {
    throw UsageError(fmt::format("'{}' is neither 0 nor a time from 1us to 1s", item));
  }
  if (delay % 1ms == 0ms) return {std::int64_t{delay / 1ms}};
  return {to_milliseconds(delay)};
}

Values caps(std::string_view item) {
  return {parse_count(item, 0, 10'000'000)};
}

Values standbys(std::string_view item) {
  return {parse_count(item, 0, 8)};
}

Values switches(std::string_view item) {
  const std::string name = to_lower(trim(item));
  if (name == "on" || name == "true") return {"on"};
  if (name == "off" || name == "false") return {"off"};
  throw UsageError(fmt::format("'{}' is neither on nor off", item));
}

Values protocols(std::string_view item) {
  parse_protocol(item);
  return {to_lower(trim(item))};
}

Values styles(std::string_view item) {
  parse_style(item);
  return {to_lower(item)};
}

Values backoffs(std::string_view item) {
  const Backoff backoff = parse_backoff(item);
  if (backoff.high == Duration::zero()) return {"none"};
  if (backoff.low == default_jitter.low && backoff.high == default_jitter.high) return {"jitter"};
  return {
      fmt::format("jitter:{}..{}", format_duration(backoff.low), format_duration(backoff.high))};
}

}  // namespace

const std::vector<Axis>& axes() {
  static const std::vector<Axis> all = {
      {isolation_axis, levels, "all"},
      {"threads", counts<10'000'000>, ""},
      {"clients", counts<10'000'000>, ""},
      {"connections", counts<262'143>, ""},
      {"rate", rates, ""},
      {"rows", counts<1'000'000'000>, "100", true},
      {"scale", counts<1'000'000'000>, "1", true},
      {"style", styles, "interactive"},
      {"batch_size", counts<1'000'000>, "1000"},
      {pacing_axis, switches, "off"},
      {"protocol", protocols, "prepared"},
      {"backoff", backoffs, "none"},
      {rtt_axis, delays, "0"},
      {flush_latency_axis, delays, "0"},
      {flush_iops_axis, caps, "0"},
      {unlogged_axis, switches, "off"},
      {replicas_axis, standbys, "0"},
  };
  return all;
}

const Axis* find_axis(std::string_view name) {
  for (const Axis& axis : axes()) {
    if (axis.name == name) return &axis;
  }
  return nullptr;
}

std::optional<std::string> variable_of(std::string_view axis) {
  if (starts_with(axis, define_prefix)) return std::string(axis.substr(define_prefix.size()));
  const Axis* declared = find_axis(axis);
  if (declared != nullptr && declared->is_variable) return std::string(axis);
  return std::nullopt;
}

std::string axis_label(std::string_view axis) {
  if (starts_with(axis, set_prefix)) return std::string(axis.substr(set_prefix.size()));
  return variable_of(axis).value_or(std::string(axis));
}

const Strings& isolation_levels() {
  static const Strings all = {"read_committed", "repeatable_read", "serializable"};
  return all;
}

std::string isolation_words(std::string_view level) {
  return replace_all(level, "_", " ");
}

const Strings& style_names() {
  static const Strings all = {"interactive", "pipeline", "function", "batch"};
  return all;
}

Style parse_style(std::string_view text) {
  const Strings& names = style_names();
  const auto found = std::find(names.begin(), names.end(), to_lower(text));
  if (found == names.end()) throw UsageError(unknown_name("style", text, names));
  return static_cast<Style>(found - names.begin());
}

Protocol parse_protocol(std::string_view text) {
  const std::string name = to_lower(trim(text));
  if (name == "prepared") return Protocol::prepared;
  if (name == "extended") return Protocol::extended;
  if (name == "simple") return Protocol::simple;
  throw UsageError(unknown_name("protocol", text, {"prepared", "extended", "simple"}));
}

Backoff parse_backoff(std::string_view text) {
  const std::string name = to_lower(trim(text));
  if (name == "none") return {};
  if (name == "jitter") return default_jitter;
  constexpr std::string_view prefix = "jitter:";
  const std::size_t dots = name.find("..");
  if (!starts_with(name, prefix) || dots == std::string::npos) {
    throw UsageError(unknown_name("backoff", text, {"none", "jitter", "jitter:5ms..200ms"}));
  }
  const Backoff backoff{parse_duration(name.substr(prefix.size(), dots - prefix.size())),
                        parse_duration(name.substr(dots + 2))};
  if (backoff.low <= Duration::zero() || backoff.high < backoff.low) {
    throw UsageError(
        fmt::format("in '{}', the first wait must be above zero and at most the second", text));
  }
  return backoff;
}

}  // namespace pgconc::plan
