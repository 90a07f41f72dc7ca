#include <nlohmann/json.hpp>

#include "views.hpp"

namespace pgconc::report {
namespace {

using HistoryJson = nlohmann::ordered_json;

template <typename T>
HistoryJson or_null(const std::optional<T>& value) {
  return value ? HistoryJson(*value) : HistoryJson();
}

HistoryJson interval_json(const std::optional<results::Interval>& interval) {
  return interval ? HistoryJson::array({interval->low, interval->high}) : HistoryJson();
}

HistoryJson conditions_json(const Cell& cell) {
  HistoryJson object = HistoryJson::object();
  for (const auto& [axis, value] : cell.conditions.values()) {
    HistoryJson& held = object[axis];
    if (const auto* text = std::get_if<std::string>(&value)) held = *text;
    if (const auto* integer = std::get_if<std::int64_t>(&value)) held = *integer;
    if (const auto* number = std::get_if<double>(&value)) held = *number;
  }
  return object;
}

HistoryJson conditions_json(const Cells& cells) {
  return mapped(cells, [](const Cell* cell) { return conditions_json(*cell); });
}

HistoryJson figures_json(const Cell* cell) {
  if (cell == nullptr) return {};
  const results::Summary& summary = cell->summary;
  return {{"status", to_text(cell->status)},
          {"checks_pass", cell->checks_pass()},
          {"runs", cell->runs.size()},
          {"tps", or_null(analysis::mean_tps(*cell))},
          {"tps_ci95", summary.tps ? interval_json(summary.tps->ci95) : HistoryJson()},
          {"p99_ms", or_null(analysis::p99_ms(*cell))}};
}

/// Appends the keys of `change` to `object`.
HistoryJson with_change(HistoryJson object, const results::Change& change) {
  object.update({{"verdict", to_text(change.verdict)},
                 {"ratio", or_null(change.ratio)},
                 {"ci95", interval_json(change.ci95)},
                 {"p", or_null(change.p)},
                 {"detectable", or_null(change.detectable)},
                 {"remark", change.remark}});
  return object;
}

HistoryJson part_json(const analysis::PartMatch& match) {
  const auto figures = [](const results::Part& part) -> HistoryJson {
    const std::optional<results::Percentiles> times = results::percentiles_of(part.latency);
    return {{"count", part.latency.count()},
            {"p50_ms", times ? HistoryJson(times->p50) : HistoryJson()},
            {"plan", part.of_cell.plan},
            {"buffers", or_null(part.of_cell.buffers)}};
  };
  HistoryJson json = with_change({{"name", match.subject->name},
                                  {"old", figures(*match.reference)},
                                  {"new", figures(*match.subject)}},
                                 match.change);
  json["latency"] = with_change(HistoryJson::object(), match.latency);
  return json;
}

HistoryJson file_json(const analysis::SavedResults& file) {
  return {{"file", file.name},
          {"started", file.results.environment.started},
          {"complete", file.results.complete}};
}

HistoryJson difference_json(const analysis::Difference& difference) {
  return {{"what", difference.what}, {"old", difference.before}, {"new", difference.after}};
}

HistoryJson gate_json(const analysis::Gate& gate) {
  HistoryJson parts = HistoryJson::array();
  for (const analysis::PartMatch& part : gate.slowed_parts)
    parts.push_back({{"conditions", conditions_json(*part.cell)}, {"name", part.subject->name}});
  return {{"threshold", or_null(gate.rules.threshold)},
          {"outcome", to_text(gate.outcome)},
          {"regressed", conditions_json(gate.regressed)},
          {"broken", conditions_json(gate.broken)},
          {"unjudged", conditions_json(gate.unjudged)},
          {"noisy", conditions_json(gate.noisy)},
          {"latency_threshold", or_null(gate.rules.latency_threshold)},
          {"latency_regressed", conditions_json(gate.latency_regressed)},
          {"unmatched", conditions_json(gate.unmatched)},
          {"slowed_parts", parts}};
}

/// A file's name need not be valid UTF-8.
std::string dumped(const HistoryJson& json) {
  return json.dump(2, ' ', false, HistoryJson::error_handler_t::replace) + "\n";
}

}  // namespace

std::string comparison_json(const ComparisonReport& report) {
  const analysis::Comparison& comparison = report.comparison;
  HistoryJson cells = HistoryJson::array();
  for (const analysis::Match& match : comparison.matches) {
    cells.push_back(with_change({{"conditions", conditions_json(*match.subject)},
                                 {"old", figures_json(match.reference)},
                                 {"new", figures_json(match.subject)}},
                                match.change));
    cells.back()["latency"] = with_change(HistoryJson::object(), match.latency);
    for (const char* list : {"scripts", "statements"}) cells.back()[list] = HistoryJson::array();
    for (const analysis::PartMatch& part : match.parts)
      cells.back()[part.is_script() ? "scripts" : "statements"].push_back(part_json(part));
  }
  return dumped({{"old", file_json(report.before)},
                 {"new", file_json(report.after)},
                 {"cells", cells},
                 {"only_old", conditions_json(comparison.only_before)},
                 {"only_new", conditions_json(comparison.only_after)},
                 {"differences", mapped(comparison.differences, difference_json)},
                 {"gate", report.gate ? gate_json(*report.gate) : HistoryJson()}});
}

std::string trend_json(const analysis::Trend& trend) {
  HistoryJson cells = HistoryJson::array();
  for (const analysis::History& history : trend.histories) {
    const std::optional<analysis::TrendStep>& step = history.largest_step;
    cells.push_back(
        {{"conditions", conditions_json(*history.latest)},
         {"points", mapped(history.cells, figures_json)},
         {"largest_step", step ? with_change({{"from", step->from}, {"to", step->to}}, step->change)
                               : HistoryJson()}});
  }
  HistoryJson waits = HistoryJson::array();
  for (const auto& [type, event, samples, share] : trend.observed.waits) {
    waits.push_back({{"type", type}, {"event", event}, {"samples", samples}, {"share", share}});
  }
  return dumped({{"files", mapped(trend.files, [](auto* file) { return file_json(*file); })},
                 {"cells", cells},
                 {"waits", waits},
                 {"largest", or_null(trend.largest)},
                 {"differences", mapped(trend.differences, difference_json)}});
}

}  // namespace pgconc::report
