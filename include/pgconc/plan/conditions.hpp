#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::plan {

/// One value of an axis. It is null where the axis means nothing, or was left to pgconc.
using AxisValue = std::variant<std::monostate, std::int64_t, double, std::string>;

inline bool is_null(const AxisValue& value) {
  return std::holds_alternative<std::monostate>(value);
}
std::string to_text(const AxisValue& value);
std::optional<double> to_number(const AxisValue& value);

/// The value of each axis for one cell, by the axis's name.
class Conditions {
 public:
  using Map = std::map<std::string, AxisValue, std::less<>>;

  /// Null if `axis` was never set.
  const AxisValue& operator[](std::string_view axis) const;
  void set(std::string_view axis, AxisValue value) {
    values_[std::string(axis)] = std::move(value);
  }

  std::string text(std::string_view axis) const { return to_text((*this)[axis]); }
  std::optional<std::int64_t> integer(std::string_view axis) const;
  bool is_on(std::string_view axis) const { return text(axis) == "on"; }
  /// Of an axis whose values are milliseconds; zero for null.
  Duration duration(std::string_view axis) const;

  /// A copy without the axis.
  Conditions without(std::string_view axis) const;

  /// A copy without nulls and defaults. Two cells ran under the same conditions if these are
  /// equal, even when one comes from a release that lacked some axis.
  Conditions essential() const;

  const Map& values() const { return values_; }
  bool operator==(const Conditions& other) const { return values_ == other.values_; }
  bool operator<(const Conditions& other) const { return values_ < other.values_; }

 private:
  Map values_;
};

inline constexpr std::string_view task_axis = "task";
inline constexpr std::string_view isolation_axis = "isolation";
inline constexpr std::string_view variant_axis = "variant";

/// The simulated network and disk. The first two are in milliseconds, and zero turns each off.
inline constexpr std::string_view rtt_axis = "rtt";
inline constexpr std::string_view flush_latency_axis = "flush_latency";
inline constexpr std::string_view flush_iops_axis = "flush_iops";
bool slows_disk(const Conditions& conditions);

/// These three are "off" or "on".
inline constexpr std::string_view connect_axis = "connect";
inline constexpr std::string_view pacing_axis = "pacing";
inline constexpr std::string_view unlogged_axis = "unlogged";
inline constexpr std::string_view replicas_axis = "replicas";

/// A PgBouncer before the throwaway cluster: "off", "session" or "transaction".
inline constexpr std::string_view pooler_axis = "pooler";
inline constexpr std::string_view pool_size_axis = "pool_size";  ///< null without a pooler
inline constexpr std::int64_t usual_pooler_size = 20;            ///< PgBouncer's own default

/// The label of a server, where there are several.
inline constexpr std::string_view target_axis = "target";

/// `--set work_mem=4MB,8MB` is the axis "set.work_mem".
inline constexpr std::string_view set_prefix = "set.";
/// The server's settings that the conditions change, by name.
std::map<std::string, std::string> settings_of(const Conditions& conditions);

/// `--level checkout=serializable` is the axis "level.checkout".
inline constexpr std::string_view level_prefix = "level.";
/// The isolation levels of single scripts, by the script's name.
using ScriptLevels = std::map<std::string, std::string>;
ScriptLevels script_levels_of(const Conditions& conditions);

/// Stands for serializable, with READ ONLY DEFERRABLE.
inline constexpr std::string_view deferrable_level = "deferrable";

/// The value is "none", or a change: settings as NAME=VALUE and scripts as "SCRIPT: READ ONLY
/// DEFERRABLE", then SQL, all joined by semicolons. The two functions above include its parts.
inline constexpr std::string_view try_axis = "try";
inline constexpr std::string_view deferrable_clause = ": READ ONLY DEFERRABLE";
/// Empty if it has none.
std::string sql_to_try(const Conditions& conditions);

/// `--at 10s=migrate.sql` is the axis "at.10s".
inline constexpr std::string_view at_prefix = "at.";
inline constexpr std::string_view replica_lag_axis = "replica_lag";

/// Something that happens in each run of a cell.
struct PlannedEvent {
  Duration time{};   ///< from the end of the warm-up
  std::string what;  ///< "crash", "failover", or a script's path

  bool is_failure() const { return what == "crash" || what == "failover"; }
};
/// The earliest first. The value "none" is left out.
std::vector<PlannedEvent> events_of(const Conditions& conditions);
bool has_failure(const Conditions& conditions);

/// Tells the cells of `--tune` apart: a search's "probe" from the "fresh" runs that judge it.
inline constexpr std::string_view phase_axis = "phase";

/// `-D n=1,2` is the axis "define.n".
inline constexpr std::string_view define_prefix = "define.";

/// The script variable that an axis sets, if any.
std::optional<std::string> variable_of(std::string_view axis);

/// An axis's name for readers: "define.n", "set.n" and "level.n" are "n".
std::string axis_label(std::string_view axis);

/// Isolation levels, weakest first, as results spell them.
const Strings& isolation_levels();

/// "read_committed" as SQL and readers spell it.
std::string isolation_words(std::string_view level);

/// How a transaction reaches the server: a round trip for each statement, one for all of them, one
/// call to a function, or one call for many transactions.
enum class Style { interactive, pipeline, function, batch };
Style parse_style(std::string_view text);
const Strings& style_names();

enum class Protocol { prepared, extended, simple };
Protocol parse_protocol(std::string_view text);

/// What carries statements while the clock runs.
inline constexpr std::string_view transport_axis = "transport";
enum class TransportKind { automatic, direct, libpq };
TransportKind parse_transport(std::string_view text);

/// The wait before a retry is drawn from `low` up to a ceiling that starts at twice `low` and
/// doubles with each try, as far as `high`. All zero means an immediate retry.
struct Backoff {
  Duration low{};
  Duration high{};
};
Backoff parse_backoff(std::string_view text);

}  // namespace pgconc::plan
