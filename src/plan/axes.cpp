#include <fmt/core.h>

#include <cmath>

#include "pgconc/base/error.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::plan {
namespace {

using namespace std::chrono_literals;
using AxisValues = std::vector<AxisValue>;

constexpr Backoff default_jitter{1ms, 100ms};

template <std::int64_t Highest, std::int64_t Lowest = 1>
AxisValues counts(std::string_view item) {
  return {parse_count(item, Lowest, Highest)};
}

AxisValues levels(std::string_view item) {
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

AxisValues rates(std::string_view item) {
  const std::optional<double> rate = pgconc::to_number(trim(item));
  if (rate == 0.0) return {AxisValue()};
  if (!rate || *rate < 0.001 || *rate > 1e8) {
    throw UsageError(fmt::format(
        "'{}' is not a number of transactions a second from 0.001 to 100000000, or 0", item));
  }
  if (*rate == std::floor(*rate)) return {static_cast<std::int64_t>(*rate)};
  return {*rate};
}

/// As milliseconds, so that they sort and plot as numbers.
AxisValues delays(std::string_view item) {
  const Duration delay = parse_duration(item);
  if (delay > 1s || (delay > 0s && delay < 1us)) {
    throw UsageError(fmt::format("'{}' is neither 0 nor a time from 1us to 1s", item));
  }
  if (delay % 1ms == 0ms) return {std::int64_t{delay / 1ms}};
  return {to_milliseconds(delay)};
}

AxisValues switches(std::string_view item) {
  const std::string name = to_lower(trim(item));
  if (name == "on" || name == "true") return {"on"};
  if (name == "off" || name == "false") return {"off"};
  throw UsageError(fmt::format("'{}' is neither on nor off", item));
}

template <auto Parse>
AxisValues names(std::string_view item) {
  Parse(item);
  return {to_lower(trim(item))};
}

/// `known` are in the order of the enumerators.
template <typename Enum>
Enum one_of(const Strings& known, std::string_view kind, std::string_view text) {
  const auto found = std::find(known.begin(), known.end(), to_lower(trim(text)));
  if (found == known.end()) throw UsageError(unknown_name(kind, text, known));
  return static_cast<Enum>(found - known.begin());
}

AxisValues changes(std::string_view item) {
  if (trim(item).empty()) throw UsageError("a change is empty; 'none' stands for no change");
  if (std::count(item.begin(), item.end(), '(') > std::count(item.begin(), item.end(), ')'))
    throw UsageError(fmt::format("'{}' is cut at a comma; put the change in double quotes", item));
  return {std::string(trim(item))};
}

AxisValues poolers(std::string_view item) {
  one_of<int>({"off", "session", "transaction"}, "pooler mode", item);
  return {to_lower(trim(item))};
}

AxisValues backoffs(std::string_view item) {
  const Backoff backoff = parse_backoff(item);
  if (backoff.high == Duration::zero()) return {"none"};
  if (backoff.low == default_jitter.low && backoff.high == default_jitter.high) return {"jitter"};
  return {
      fmt::format("jitter:{}..{}", format_duration(backoff.low), format_duration(backoff.high))};
}

}  // namespace

// clang-format off
const std::vector<Axis>& axes() {
  using Group = HelpHeading;
  static const std::vector<Axis> all = {
    {isolation_axis, levels, "all", {Group::work, "read_committed, repeatable_read, serializable [all]"},
     {"{}"}, Axis::level | Axis::names_work | Axis::in_header | Axis::in_explore},
    {"threads", counts<10'000'000>, "", {Group::load, "Threads, one per client [100]. With --clients: event loops", "-j,--jobs"},
     {"{} threads", "1", "1 thread"}, Axis::in_header | Axis::by_letter},
    {"clients", counts<10'000'000>, "", {Group::load, "Clients on an event loop, which needs less CPU than threads", "-c,--client"},
     {"{} clients", "1", "1 client"}, Axis::in_header | Axis::sizes_load},
    {"connections", counts<262'143>, "", {Group::load, "Connections that clients share [10; with --clients, one each]"},
     {"{} connections", "1", "1 connection"}, Axis::in_header | Axis::sizes_load},
    {"rate", rates, "", {Group::load, "Start this many transactions per second, at random times; 0 is no limit", "-R"},
     {"{} a second", "", "", "arrivals/s"}, Axis::sets_pace | Axis::in_header | Axis::sizes_load},
    {"rows", counts<1'000'000'000>, "100", {Group::work, "Rows in a task's table. Scripts read it as :rows [100]"},
     {"{} rows", "1", "1 row"}, Axis::variable | Axis::in_explore},
    {"scale", counts<1'000'000'000>, "1", {Group::work, "Scale factor of tpcb or tpcc. Scripts read it as :scale [1]", "-s"},
     {"scale {}"}, Axis::variable | Axis::sizes_load | Axis::in_explore},
    {"style", names<parse_style>, "interactive", {Group::client, "interactive, pipeline, function, batch [interactive]"},
     {"{}"}},
    {"batch_size", counts<1'000'000>, "1000", {Group::client, "Transactions in a batch; -t then counts batches [1000]"},
     {"batches of {}"}},
    {pacing_axis, switches, "off", {Group::load, "For tpcc: ten users per warehouse, with keying and think times"},
     {"pacing {}"}, Axis::on_or_off | Axis::sets_pace},
    {"protocol", names<parse_protocol>, "prepared", {Group::client, "prepared, extended, simple [prepared]", "-M"},
     {"protocol {}"}, Axis::in_explore},
    {"backoff", backoffs, "none", {Group::client, "Wait before a retry: none, jitter, jitter:5ms..200ms [none]"},
     {"backoff {}"}},
    {rtt_axis, delays, "0", {Group::simulation, "Time that a relay adds to each round trip: 0,1ms,10ms"},
     {"rtt {} ms", "0", "no delay", "rtt ms"}, Axis::in_milliseconds | Axis::in_header},
    {flush_latency_axis, delays, "0", {Group::simulation, "Minimum time of a disk flush (throwaway cluster only): 1.2ms"},
     {"{} ms flush", "0", "real flush", "simulated flush ms"}, Axis::in_milliseconds | Axis::needs_throwaway | Axis::in_header},
    {flush_iops_axis, counts<10'000'000, 0>, "0", {Group::simulation, "Maximum flushes per second (throwaway cluster only): 1000"},
     {"{} IOPS", "0", "no IOPS cap", "simulated IOPS"}, Axis::zero_is_no_cap | Axis::needs_throwaway | Axis::in_header},
    {try_axis, changes, "none", {Group::settings, "Changes to test on a copy: none,'CREATE INDEX ON t (a)'"},
     {"{}", "none", "no change"}, Axis::needs_throwaway},
    {unlogged_axis, switches, "off", {Group::settings, "Make the task's tables unlogged"},
     {"unlogged", "off", "logged"}, Axis::on_or_off | Axis::sets_durability},
    {replicas_axis, counts<8, 0>, "0", {Group::settings, "Synchronous standbys of the throwaway cluster [0]"},
     {"{} replicas", "1", "1 replica"}, Axis::needs_throwaway | Axis::sets_durability},
    {replica_lag_axis, delays, "0", {Group::events, "Cut the standbys off for this long before a failover [0]"},
     {"standbys {} ms behind", "0", "no lag", "standby lag ms"}, Axis::in_milliseconds | Axis::sets_durability | Axis::needs_throwaway},
    {connect_axis, switches, "off", {Group::client, "Open a new connection for each transaction", "-C"},
     {"new connections", "off", "kept connections"}, Axis::on_or_off},
    {transport_axis, names<parse_transport>, "auto", {Group::client, "direct (less CPU), libpq, auto [auto]"},
     {"transport {}"}, Axis::is_method},
    {pooler_axis, poolers, "off", {Group::client, "A PgBouncer before the throwaway cluster: off, session, transaction [off]"},
     {"{} pooler", "off", "no pooler"}, Axis::needs_throwaway},
    {pool_size_axis, counts<10'000>, "", {Group::client, "The pooler's connections to the server [20]"},
     {"pool size {}", "", "", "pool size"}, Axis::needs_throwaway},
  };
  return all;
}
// clang-format on

const Axis& axis_named(std::string_view name) {
  constexpr unsigned work = Axis::has_no_option | Axis::names_work | Axis::in_header;
  static const Axis others[] = {{task_axis, nullptr, "", {}, {"{}"}, work},
                                {variant_axis, nullptr, "", {}, {"{}"}, work},
                                {target_axis, nullptr, "", {}, {"{}"}, Axis::has_no_option},
                                {phase_axis, nullptr, "", {}, {"{}"}, Axis::has_no_option},
                                {set_prefix, nullptr, "", {}, {}, Axis::in_header},
                                {level_prefix, levels, "", {}, {}, Axis::level},
                                {at_prefix}};
  static const Axis plain;
  if (const Axis* declared = find_axis(name)) return *declared;
  for (const Axis& axis : others) {
    if (ends_with(axis.name, ".") ? starts_with(name, axis.name) : name == axis.name) return axis;
  }
  return plain;
}

bool any_is_set(const Conditions& conditions, Axis::Trait trait) {
  return any_of(axes(), [&](const Axis& axis) {
    return axis.is(trait) && !axis.is_default(conditions[axis.name]);
  });
}

Strings nesting_order() {
  Strings order = {std::string(variant_axis), std::string(task_axis)};
  for (const Axis& axis : axes()) order.emplace_back(axis.name);
  return order;
}

const Axis* find_axis(std::string_view name) {
  return first_where(axes(), [&](const Axis& axis) { return axis.name == name; });
}

std::optional<std::string> variable_of(std::string_view axis) {
  if (starts_with(axis, define_prefix)) return std::string(axis.substr(define_prefix.size()));
  if (axis_named(axis).is(Axis::variable)) return std::string(axis);
  return std::nullopt;
}

std::string axis_label(std::string_view axis) {
  for (const std::string_view prefix : {set_prefix, level_prefix}) {
    if (starts_with(axis, prefix)) return std::string(axis.substr(prefix.size()));
  }
  if (starts_with(axis, at_prefix)) return "at " + std::string(axis.substr(at_prefix.size()));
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
  return one_of<Style>(style_names(), "style", text);
}

Protocol parse_protocol(std::string_view text) {
  return one_of<Protocol>({"prepared", "extended", "simple"}, "protocol", text);
}

TransportKind parse_transport(std::string_view text) {
  return one_of<TransportKind>({"auto", "direct", "libpq"}, "transport", text);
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
