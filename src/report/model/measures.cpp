#include "measures.hpp"

#include <functional>

#include "../sections/durability.hpp"
#include "../sections/order_entry.hpp"
#include "../sections/waits.hpp"
#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/analysis/reading.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/results/checks.hpp"
#include "pgconc/results/failures.hpp"
#include "value_formats.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Percentiles;
using results::Status;
using results::Summary;
using Role = Measure::Role;

bool always(const Cell& /*cell*/) {
  return true;
}

/// An arrival rate sets the time of a run as surely as a duration does. Batches do more work than
/// other styles for the same count, so their times do not compare either.
bool is_race(const Cell& cell) {
  return !cell.duration_ms && !is_open_loop(cell) && cell.style != "batch";
}

/// For a figure that is too low if more than `harmless` of the transactions failed.
Field lower_bound_if_failing(Field field, const Cell& cell, double harmless) {
  if (field.number && failed_share(cell) > harmless) field.text.insert(0, ">");
  return field;
}

/// A failure takes less time than the work would have.
bool has_whole_time(const Cell& cell) {
  return is_race(cell) && failed_share(cell) == 0;
}

Field elapsed(const Cell& cell) {
  return lower_bound_if_failing(estimate_field(cell.summary.elapsed_ms), cell, 0);
}

/// In a race the time has the interval, and a second one would only repeat it.
Field throughput(const Cell& cell) {
  Field field = estimate_field(cell.summary.tps);
  if (is_race(cell)) field.text = number_field(field.number).text;
  return field;
}

template <double Percentiles::*Member, int Percent>
Field latency(const Cell& cell) {
  return lower_bound_if_failing(number_field(figure_of(cell.summary.latency_ms, Member)), cell,
                                (100 - Percent) / 100.0);
}

bool connects_each_time(const Cell& cell) {
  return cell.summary.connect_ms.has_value();
}

Field connect_time(const Cell& cell) {
  return number_field(figure_of(cell.summary.connect_ms, &Percentiles::mean));
}

template <auto Member>
bool is_counted(const Cell& cell) {
  return cell.summary.*Member > 0;
}

template <auto Member, Tone WhenAny = Tone::plain>
Field count(const Cell& cell) {
  return count_field(cell.summary.*Member, is_counted<Member>(cell) ? WhenAny : Tone::plain);
}

bool is_bounded(const Cell& cell) {
  return analysis::hot_row_bound(cell).has_value();
}

Field bound(const Cell& cell) {
  return number_field(analysis::hot_row_bound(cell));
}

bool is_retried(const Cell& cell) {
  return !results::runs_application(cell);
}

Field conflicts(const Cell& cell) {
  return count_field(results::conflicts_of(cell));
}

Field deadlocks(const Cell& cell) {
  return count_field(is_retried(cell) ? cell.summary.retries_by_cause.deadlock
                                      : results::errors_with(cell, sqlstate::deadlock_detected));
}

bool has_deadlocks(const Cell& cell) {
  return deadlocks(cell).number > 0;
}

/// Zero is shown too: that a level prevents the damage is the result.
bool counts_anomalies(const Cell& cell) {
  return cell.summary.anomalies.has_value();
}

Field anomalies(const Cell& cell) {
  const std::optional<std::int64_t> found = cell.summary.anomalies;
  if (!found) return number_field(std::nullopt);
  return count_field(*found, *found > 0 ? Tone::bad : Tone::plain);
}

/// Settings and a slow disk act on throughput by way of flushes.
bool shows_flushes(const Cell& cell) {
  // An application's commits are not counted.
  return cell.observed.server.wal_flushes > 0 && is_retried(cell) &&
         (!plan::settings_of(cell.conditions).empty() || plan::slows_disk(cell.conditions));
}

Field flush_rate(const Cell& cell) {
  return number_field(analysis::flushes_a_second(cell));
}

Field grouping(const Cell& cell) {
  return number_field(analysis::commits_a_flush(cell));
}

bool has_standbys(const Cell& cell) {
  return cell.observed.replication.has_value();
}

bool was_sampled(const Cell& cell) {
  return cell.observed.sampling.cpu_us > 0 || cell.observed.sampling.polls > 0;
}

Field top_wait(const Cell& cell) {
  return was_sampled(cell) ? top_wait_field(cell.observed) : number_field(std::nullopt);
}

template <auto Member, Tone WhenAny>
constexpr Measure incident(std::string_view header) {
  return {header, Role::incident, is_counted<Member>, count<Member, WhenAny>};
}

constexpr Measure time_measure{"time ms", Role::main, is_race, elapsed};
constexpr Measure nopm_measure{"NOPM", Role::main, has_orders, nopm_field};
constexpr Measure tps_measure{"tps", Role::main, always, throughput};
constexpr Measure p99_measure{"p99 ms", Role::main, always, latency<&Percentiles::p99, 99>};
constexpr Measure flushes_measure{"flushes/s", Role::main, shows_flushes, flush_rate};
constexpr Measure grouping_measure{"commits/flush", Role::main, shows_flushes, grouping};
constexpr Measure rolled_back_measure = incident<&Summary::rolled_back, Tone::plain>("rolled back");

const std::vector<Measure>& all_measures() {
  static const std::vector<Measure> all = {
      time_measure,
      nopm_measure,
      {"efficiency %", Role::incident, is_paced, efficiency_field},
      tps_measure,
      flushes_measure,
      grouping_measure,
      {"bound tps", Role::incident, is_bounded, bound},
      {"p50 ms", Role::detail, always, latency<&Percentiles::p50, 50>},
      p99_measure,
      {"connect ms", Role::incident, connects_each_time, connect_time},
      {"lag ms", Role::detail, has_standbys, replay_lag_field},
      {"retries", Role::main, is_retried, count<&Summary::retries>},
      {"conflicts", Role::main, results::runs_application, conflicts},
      {"deadlocks", Role::incident, has_deadlocks, deadlocks},
      rolled_back_measure,
      incident<&Summary::failed, Tone::bad>("failed"),
      incident<&Summary::unknown, Tone::bad>("unknown"),
      incident<&Summary::cancelled, Tone::bad>("cancelled"),
      incident<&Summary::backlog, Tone::bad>("backlog"),
      {"anomalies", Role::incident, counts_anomalies, anomalies},
      {"top wait", Role::main, was_sampled, top_wait, false},
  };
  return all;
}

}  // namespace

bool is_open_loop(const Cell& cell) {
  return !plan::is_null(cell.conditions["rate"]);
}

Field Measure::field(const Cell* cell) const {
  if (cell == nullptr) return {};
  return cell->runs.empty() ? number_field(std::nullopt) : read(*cell);
}

bool Measure::occurs_in(const Cells& cells) const {
  return any_cell(cells, occurs);
}

Measures measures_of(const Cells& cells) {
  Measures found;
  for (const Measure& measure : all_measures()) {
    if (measure.occurs_in(cells)) found.push_back(&measure);
  }
  return found;
}

bool rollbacks_are_rare(const Cells& cells) {
  return 4 * cells_where(cells, rolled_back_measure.occurs).size() <= cells.size();
}

Measures measures_beside_notes(const Cells& cells, bool rollbacks_noted) {
  Measures kept;
  for (const Measure* measure : measures_of(cells)) {
    if (!rollbacks_noted || measure->header != rolled_back_measure.header) kept.push_back(measure);
  }
  return kept;
}

Measures headlines_of(const Cells& cells) {
  const Cells ran = cells_where(cells, [](const Cell& cell) { return !cell.runs.empty(); });
  const bool all_orders = !ran.empty() && cells_where(ran, has_orders) == ran;
  Measures headlines = {all_orders ? &nopm_measure : &tps_measure, &p99_measure};
  if (!any_cell(cells, std::not_fn(has_whole_time))) headlines = {&time_measure};
  const auto sets_any = [](const Cell& cell) {
    return !plan::settings_of(cell.conditions).empty();
  };
  if (flushes_measure.occurs_in(cells_where(cells, sets_any))) {
    headlines.insert(headlines.begin() + 1, {&flushes_measure, &grouping_measure});
  }
  return headlines;
}

const Measure& deciding_measure(const Cells& cells) {
  const bool all_paced = !any_cell(cells, std::not_fn(analysis::has_set_pace));
  return all_paced ? p99_measure : *headlines_of(cells).front();
}

std::string title_with_direction(const Measure& measure) {
  return std::string(measure.header) +
         (is_a_time(measure) ? " (less is better)" : " (more is better)");
}

Field p99_field(const Cell* cell) {
  return number_field(cell != nullptr ? figure_of(cell->summary.latency_ms, &Percentiles::p99)
                                      : std::nullopt);
}

bool has_lower_bound(const Cell& cell) {
  return (is_race(cell) && starts_with(elapsed(cell).text, ">")) ||
         starts_with(p99_measure.read(cell).text, ">");
}

Field check_field(const Cells& cells) {
  if (any_cell(cells, std::not_fn(&Cell::checks_pass))) return text_field("FAILED", Tone::bad);
  const auto any_is = [&](Status status) {
    return any_cell(cells, [&](const Cell& cell) { return cell.status == status; });
  };
  if (any_is(Status::failed)) return text_field("error", Tone::bad);
  for (const Status status : {Status::interrupted, Status::pending}) {
    if (any_is(status)) return text_field(std::string(to_text(status)), Tone::muted);
  }
  if (!any_is(Status::ok)) return text_field("skipped", Tone::muted);
  if (any_cell(cells, results::has_undecided_check)) return text_field("undecided", Tone::bad);
  if (any_cell(cells, [](const Cell& cell) { return !cell.checks.empty(); })) {
    return text_field("ok", Tone::good);
  }
  return text_field("none", Tone::muted);
}

Field marked(Field field, const Cells& cells) {
  const auto is_unfinished = [](const Cell& cell) { return cell.status != Status::ok; };
  if (any_cell(cells, std::not_fn(&Cell::checks_pass))) {
    field.text.insert(0, "!");
    field.tone = Tone::bad;
  } else if (any_cell(cells, is_unfinished)) {
    field.text.insert(0, "*");
  }
  return field;
}

Field marked_field(const Measure& measure, const Cell* cell) {
  if (cell != nullptr && cell->runs.empty()) return check_field({cell});
  return marked(measure.field(cell), {cell});
}

}  // namespace pgconc::report
