#include "measures.hpp"

#include <fmt/core.h>

#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/results/checks.hpp"
#include "pgconc/results/failures.hpp"
#include "wait_meanings.hpp"

namespace pgconc::report {
namespace {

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

std::optional<double> connect_ms(const Cell& cell) {
  return figure_of(cell.summary.connect_ms, &Percentiles::mean);
}

template <auto Read>
Field figure(const Cell& cell) {
  return number_field(Read(cell));
}

bool is_retried(const Cell& cell) {
  return !results::runs_application(cell);
}

Field deadlocks(const Cell& cell) {
  return count_field(is_retried(cell) ? cell.summary.retries_by_cause.deadlock
                                      : results::errors_with(cell, sqlstate::deadlock_detected));
}

Field anomalies(const Cell& cell) {
  return cell.summary.anomalies ? trouble_field(*cell.summary.anomalies) : number_field({});
}

/// Settings and a slow disk act on throughput by way of flushes.
bool shows_flushes(const Cell& cell) {
  // An application's commits are not counted.
  return cell.observed.server.wal_flushes > 0 && is_retried(cell) &&
         (!plan::settings_of(cell.conditions).empty() || plan::slows_disk(cell.conditions));
}

bool was_sampled(const Cell& cell) {
  return cell.observed.sampling.cpu_us > 0 || cell.observed.sampling.polls > 0;
}

Field top_wait(const Cell& cell) {
  return was_sampled(cell) ? top_wait_field(cell.observed) : number_field(std::nullopt);
}

/// Shown wherever some cell has the figure, even as zero.
template <Field (*Read)(const Cell&)>
constexpr Measure if_measured(std::string_view header) {
  return {header, Role::incident, [](auto& cell) { return Read(cell).number.has_value(); }, Read};
}

template <Field (*Read)(const Cell&)>
constexpr Measure if_any(std::string_view header) {
  return {header, Role::incident, [](auto& cell) { return Read(cell).number > 0; }, Read};
}

template <auto Member>
Field total(const Cell& cell) {
  return count_field(cell.summary.*Member);
}

template <auto Member>
Field troubles(const Cell& cell) {
  return trouble_field(cell.summary.*Member);
}

constexpr Measure time_measure{"time ms", Role::main, is_race, elapsed};
constexpr Measure nopm_measure{"NOPM", Role::main, has_orders, nopm_field};
constexpr Measure tps_measure{"tps", Role::main, always, throughput};
constexpr Measure p99_measure{"p99 ms", Role::main, always, latency<&Percentiles::p99, 99>};
constexpr Measure flushes_measure{"flushes/s", Role::main, shows_flushes,
                                  figure<analysis::flushes_a_second>};
constexpr Measure grouping_measure{"commits/flush", Role::main, shows_flushes,
                                   figure<analysis::commits_a_flush>};
constexpr Measure rolled_back_measure = if_any<total<&Summary::rolled_back>>("rolled back");

constexpr Measure all_measures[] = {
    time_measure,
    nopm_measure,
    if_measured<efficiency_field>("efficiency %"),
    tps_measure,
    flushes_measure,
    grouping_measure,
    if_measured<figure<analysis::hot_row_bound>>("bound tps"),
    {"p50 ms", Role::detail, always, latency<&Percentiles::p50, 50>},
    p99_measure,
    if_measured<figure<connect_ms>>("connect ms"),
    {"lag ms", Role::detail, [](auto& cell) { return cell.observed.replication.has_value(); },
     replay_lag_field},
    {"retries", Role::main, is_retried, total<&Summary::retries>},
    {"conflicts", Role::main, results::runs_application,
     [](auto& cell) { return count_field(results::conflicts_of(cell)); }},
    if_any<deadlocks>("deadlocks"),
    rolled_back_measure,
    if_any<troubles<&Summary::failed>>("failed"),
    if_any<troubles<&Summary::unknown>>("unknown"),
    if_any<troubles<&Summary::cancelled>>("cancelled"),
    if_any<troubles<&Summary::backlog>>("backlog"),
    if_measured<anomalies>("anomalies"),  // that a level prevents the damage is a result too
    {"top wait", Role::main, was_sampled, top_wait, false},
};

}  // namespace

bool is_open_loop(const Cell& cell) {
  return !plan::is_null(cell.conditions["rate"]);
}

bool has_orders(const Cell& cell) {
  return cell.order_entry.has_value();
}

Field nopm_field(const Cell& cell) {
  return estimate_field(cell.order_entry ? cell.order_entry->nopm : std::nullopt);
}

Field efficiency_field(const Cell& cell) {
  return percent_field(cell.order_entry ? cell.order_entry->efficiency : std::nullopt);
}

Field replay_lag_field(const Cell& cell) {
  const auto& seen = cell.observed.replication;
  return number_field(seen ? seen->peak.replay_ms : std::nullopt);
}

Field top_wait_field(const results::Observation& observed) {
  if (!observed.has_enough_samples()) return text_field("too few samples", Tone::muted);
  const auto [meaning, share] = top_meaning(observed);
  return text_field(fmt::format("{} {:.0f}%", meaning, share * 100));
}

Field Measure::field(const Cell* cell) const {
  if (cell == nullptr) return {};
  return cell->runs.empty() ? number_field(std::nullopt) : read(*cell);
}

Column& Measure::add_to(TableBuilder& table, Field value) const {
  return numeric ? table.number(header, std::move(value)) : table.text(header, std::move(value));
}

Measures measures_of(const Cells& cells, bool rollbacks_noted) {
  Measures found;
  for (const Measure& measure : all_measures) {
    const bool is_noted = rollbacks_noted && measure.header == rolled_back_measure.header;
    if (!is_noted && measure.occurs_in(cells)) found.push_back(&measure);
  }
  return found;
}

bool rollbacks_are_rare(const Cells& cells) {
  return 4 * cells_where(cells, rolled_back_measure.occurs).size() <= cells.size();
}

Measures headlines_of(const Cells& cells) {
  const Cells ran = cells_where(cells, has_runs);
  const bool all_orders = !ran.empty() && cells_where(ran, has_orders) == ran;
  Measures headlines = {all_orders ? &nopm_measure : &tps_measure, &p99_measure};
  // A failure takes less time than the work would have.
  if (!any_cell(cells, [](const Cell& cell) { return !is_race(cell) || failed_share(cell) > 0; }))
    headlines = {&time_measure};
  const auto sets_any = [](auto& cell) { return !plan::settings_of(cell.conditions).empty(); };
  if (flushes_measure.occurs_in(cells_where(cells, sets_any)))
    headlines.insert(headlines.begin() + 1, {&flushes_measure, &grouping_measure});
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
  return number_field(cell != nullptr ? analysis::p99_ms(*cell) : std::nullopt);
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
  const bool is_checked = any_cell(cells, [](const Cell& cell) { return !cell.checks.empty(); });
  return is_checked ? text_field("ok", Tone::good) : text_field("none", Tone::muted);
}

Field marked(Field field, const Cell& cell) {
  if (!cell.checks_pass()) {
    field.text.insert(0, "!");
    field.tone = Tone::bad;
  } else if (cell.status != Status::ok) {
    field.text.insert(0, "*");
  }
  return field;
}

Field marked_field(const Measure& measure, const Cell* cell) {
  if (cell == nullptr) return {};
  return cell->runs.empty() ? check_field({cell}) : marked(measure.read(*cell), *cell);
}

}  // namespace pgconc::report
