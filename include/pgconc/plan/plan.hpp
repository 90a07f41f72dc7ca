#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pgconc/plan/conditions.hpp"

namespace pgconc::plan {

/// What follows an error that is no conflict.
enum class OnError { go_on, end_client, end_run };

/// When a run, and a transaction within it, ends.
struct Limits {
  std::int64_t transactions = 1;     ///< for each client, unless there is a `duration`
  std::optional<Duration> duration;  ///< measured time, after the warm-up
  Duration warmup{};
  std::int64_t max_tries = 0;              ///< 0: no limit
  std::optional<Duration> deadline;        ///< no retry starts later than this after the due time
  std::optional<Duration> reconnect_wait;  ///< none for the usual
  std::optional<Duration> most_lag;   ///< an arrival that has waited longer for a client is skipped
  OnError on_error = OnError::go_on;  ///< `end_client` needs a connection for each client
  bool counts_each_client = false;    ///< `transactions` holds for each client of an open loop too
  /// At the end of `duration`, work in flight is neither cancelled nor retried.
  bool lets_finish = false;
  bool leaves_prepared = false;  ///< prepared transactions are only named, and not rolled back
};

enum class SchedulerKind { threads, event_loop };
std::string_view to_text(SchedulerKind scheduler);

/// One process's part in a load that several share. Arrivals go round the slots in turn, and the
/// slots are dealt out to the ranks in turn.
struct Share {
  std::int64_t rank = 0;
  std::int64_t ranks = 1;
  std::int64_t slots = 1;    ///< how many transactions all of them can have in flight
  std::int64_t clients = 0;  ///< of all of them; 0 for a process alone
};

/// The load of one cell, with every default worked out.
struct Load {
  SchedulerKind scheduler = SchedulerKind::threads;
  std::int64_t threads = 1;
  std::int64_t clients = 1;
  std::int64_t connections = 1;
  Protocol protocol = Protocol::prepared;
  Style style = Style::interactive;
  std::int64_t batch_size = 1;  ///< 1 in every style but `batch`
  Backoff backoff;
  std::optional<double> rate;  ///< Poisson arrivals a second; none for a closed loop
  Limits limits;
  bool paced = false;  ///< with keying and think times
  /// Where several processes share a load, the counts above are this one's, and its clients have
  /// the ids from `first_client` on. The rate is that of all of them.
  std::int64_t first_client = 0;
  Share share;
  ScriptLevels levels;
  bool connects_each_time = false;
  TransportKind transport = TransportKind::automatic;
};

/// What planning needs to know of a task.
struct TaskEntry {
  std::string name;
  std::size_t index = 0;            ///< into the caller's own list of tasks
  std::set<std::string> variables;  ///< those that its SQL reads
  bool uses_pipeline = false;
  std::map<Style, std::string> lacks;  ///< the styles that it cannot run in, with the reason
  bool has_pacing = false;
  /// By their names, each with the reason why it cannot have a level of its own, if there is one.
  std::map<std::string, std::string> scripts;
};

/// Every combination of its tasks and its axes' values.
struct Product {
  std::string variant;  ///< empty if the plan has only this product
  std::vector<TaskEntry> tasks;
  std::map<std::string, std::vector<AxisValue>> axes;  ///< one left out takes its fallback
  Limits limits;
};

struct PlannedCell {
  Conditions conditions;  ///< as requested
  std::size_t task = 0;   ///< `TaskEntry::index`
  Load load;
  std::string skip_reason;  ///< set if the combination is impossible
};

struct Plan {
  std::vector<PlannedCell> cells;
  Strings axes;  ///< the conditions that vary
};

inline constexpr std::int64_t default_pool_size = 10;
inline constexpr std::size_t most_cells = 100'000;

/// The union of `products`. `cores` sizes the event loop where the user did not.
/// Throws `UsageError` beyond `most_cells`.
Plan expand(const std::vector<Product>& products, int cores);

/// The cell with another value of an axis that only sizes its load.
PlannedCell resized(PlannedCell cell, std::string_view axis, const AxisValue& value, int cores);

/// The axes on which `cells` differ, in the order in which reports nest them.
Strings varying_axes(const std::vector<const Conditions*>& cells);

}  // namespace pgconc::plan
