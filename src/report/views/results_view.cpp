// What each format says of one results file, and in which order. Formats skip empty sections.

#include <set>

#include "../sections/sections.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "views.hpp"

namespace pgconc::report {
namespace {

using Sections = std::vector<Section>;
using Figures = std::vector<ChartedTable>;

constexpr Section::Place leading = Section::Place::lead;
constexpr Section::Place folded = Section::Place::folded;

/// Statements are timed only on request. A mix's scripts are shown if it is the only task.
std::vector<Table> few_script_tables(const Matrix& matrix) {
  constexpr std::size_t most_script_rows = 15;
  return filtered(script_tables(matrix, true), [&](const Table& table) {
    if (starts_with(table.title, "statements")) return matrix.results.environment.lists_statements;
    return starts_with(table.title, "scripts") && matrix.results.tasks.size() == 1 &&
           table.rows.size() <= most_script_rows;
  });
}

Sections summary_sections(const Report& report, Format format) {
  // Below a table with more rows, a terminal has room for the command of one finding only.
  constexpr std::size_t most_rows_with_commands = 8;
  const Matrix& matrix = report.matrix;
  const std::vector<Table> tables = summary_tables(report);
  const bool is_short = tables.empty() || tables.front().rows.size() <= most_rows_with_commands;
  const bool has_few_orders = cells_where(matrix.cells, has_orders).size() <= few_lines;
  Sections sections = {
      {"", gathered(conclusion_of(report, true)), leading},
      {"",
       gathered(tables, report.results.tunings.size() == 1 ? probe_tables(matrix) : Blocks(),
                few_script_tables(matrix), routes_table(matrix, true), pooler_table(matrix, true),
                durability_table(matrix), event_blocks(matrix, true), largest_wait_note(matrix))},
      {"", gathered(report.footnotes.summaries(is_short || format == Format::markdown),
                    general_notes(report.results),
                    analysis::has_capacity_search(report.results) ? NoteList()
                                                                  : report.ratios.doubts())},
      {"", gathered(summary_legend(report, tables))}};
  Sections answers = {
      order_entry_section(matrix, has_few_orders ? mix_table(matrix, true) : Blocks())};
  append(answers, criteria_sections(matrix, true));
  append(sections, filtered(answers, [](const Section& each) { return !each.blocks.empty(); }));
  if (format == Format::table && !matrix.cells.empty()) {
    sections.back().add(
        Note{"More:", "pgconc report --details, or pgconc report -o report.html", Tone::muted});
  }
  return sections;
}

/// Where they are folded under a summary, that has the conclusion and the criteria.
Sections detailed_sections(const Report& report, Format format, bool are_folded) {
  const Matrix& matrix = report.matrix;
  const bool has_few_cells = matrix.cells.size() <= few_lines;
  const bool is_search = analysis::has_capacity_search(report.results);
  Sections sections = {
      {"", are_folded ? Blocks() : gathered(conclusion_of(report, false)), leading},
      {"",
       gathered(is_search ? Blocks{capacity_lead(matrix).table} : Blocks(), probe_tables(matrix),
                level_tables(report), script_tables(matrix, true), report.ratios.blocks(),
                routes_table(matrix, false), pooler_table(matrix, false), durability_table(matrix),
                lag_table(matrix), event_blocks(matrix, false),
                has_few_cells || format == Format::markdown ? wait_tables(matrix) : Blocks(),
                has_few_cells ? rank_table(matrix) : Blocks())},
      {"", gathered(report.footnotes.notes(), general_notes(report.results))},
      {"", gathered(legend(matrix))},
      order_entry_section(matrix, mix_table(matrix, true))};
  if (!are_folded) append(sections, criteria_sections(matrix, false));
  sections.push_back({"Who blocks whom", gathered(blocking_notes(matrix))});
  for (Section& section : sections) section.place = are_folded ? folded : section.place;
  return sections;
}

Document text_document(const Report& report, Format format, bool details) {
  Document document{"", header_lines(report.matrix)};
  if (!details) {
    for (HeaderLine& line : document.header)
      line.value = replace_all(line.value, "closed loop: ", "");
    document.sections = summary_sections(report, format);
  }
  if (details || format == Format::markdown)
    append(document.sections, detailed_sections(report, format, !details));
  return document;
}

/// Without those that repeat the page's first chart.
std::vector<Chart> charts_of(const Figures& figures, const std::vector<Chart>& shown) {
  const auto numbers = [](const Chart& chart) {
    std::multiset<double> all;
    for (const Series& series : chart.series) {
      for (const std::optional<Point>& point : series.points) all.insert(point.value_or(Point()).y);
    }
    return all;
  };
  std::vector<Chart> charts;
  for (const ChartedTable& figure : figures) append(charts, figure.charts);
  erase_if(charts,
           [&](auto& chart) { return !shown.empty() && numbers(chart) == numbers(shown[0]); });
  return charts;
}

Section chart_section(std::string title, const char* caption, std::vector<Chart> charts) {
  if (charts.empty()) return {};
  Blocks blocks = gathered(small_print({caption}), in_rows(std::move(charts)));
  return {std::move(title), with_few_charts(std::move(blocks), most_page_charts)};
}

Document page_document(const Report& report) {
  const Matrix& matrix = report.matrix;
  const std::vector<Chart> first = lead_figure(report).charts;
  std::vector<Chart> percentiles = percentile_charts(matrix);
  Section lead{"", gathered(conclusion_of(report, false)), leading};
  if (!first.empty()) lead.add(first.front());
  if (first.empty() && !percentiles.empty()) {
    lead.add(percentiles.front());
    percentiles.erase(percentiles.begin());
  }
  for (Note& note : report.footnotes.summaries(true)) {
    note.style = Note::Style::card;
    lead.add(std::move(note));
  }
  const std::vector<Table> tables = summary_tables(report);
  Sections sections = {
      lead,
      {"Timings", gathered(tables, report.ratios.doubts(), general_notes(report.results),
                           summary_legend(report, tables))},
      order_entry_section(matrix, {}),
      {"Probes", probe_tables(matrix)}};
  append(sections, criteria_sections(matrix, false));

  // With several levels, the bars stand side by side.
  const auto figures_of = matrix.levels.size() == 1 ? level_figures : sweep_figures;
  Figures tasks;
  for (const Level& level : matrix.levels) append(tasks, figures_of(matrix, level));
  Blocks all_tables = gathered(legend(matrix), level_tables(report), report.ratios.blocks(),
                               mix_table(matrix, false));
  if (!matrix.sweep.empty())
    all_tables.emplace_back(measures_table(report, "every cell", matrix.cells, matrix.axes));
  const char* const means = "Whiskers are 95% intervals of the mean over the runs.";
  Sections rest = {
      chart_section("Levels side by side", means, charts_of(figures_across_levels(matrix), first)),
      chart_section("Tasks", means, charts_of(tasks, first)),
      chart_section("Latency",
                    "From when a transaction was due to its end, over all runs. The scale "
                    "stretches the slowest few.",
                    percentiles),
      chart_section("Over time", "Each point is the interval that ends there, after the warm-up.",
                    time_charts(matrix)),
      chart_section("Standbys", "How far the standby that was furthest behind trailed the server.",
                    lag_charts(matrix)),
      {"Scripts and statements", gathered(script_tables(matrix, false)), folded},
      {"All findings and notes", gathered(report.footnotes.notes()), folded},
      {"All tables", std::move(all_tables), folded},
      {"Routes", routes_table(matrix, false)},
      {"Pooler", pooler_table(matrix, false)},
      {"Durability", durability_table(matrix)},
      {"Events", event_blocks(matrix, false)},
      {"Who blocks whom", gathered(blocking_notes(matrix)), folded},
      {"Waits", gathered(wait_tables(matrix), counter_tables(matrix), lag_table(matrix)), folded},
      {"Ranks", rank_table(matrix), folded},
      {"SQL", sql_listings(report.results), folded},
      {"Environment", environment_table(report.results), folded}};
  append(sections, std::move(rest));
  return {"pgconc report", header_lines(matrix), std::move(sections)};
}

Section chart_sheet(std::string name, const Figures& figures) {
  Blocks blocks;
  for (const auto& [table, charts] : figures) {
    if (!table.rows.empty()) append(blocks, gathered(Blocks{table}, charts));
  }
  return {std::move(name), with_few_charts(std::move(blocks), most_sheet_charts)};
}

Document workbook_document(const Report& report) {
  const Matrix& matrix = report.matrix;
  Sections sections = {{"Summary",
                        gathered(conclusion_of(report, false), with_margins(lead_figure(report)),
                                 report.footnotes.summaries(true), general_notes(report.results)),
                        leading},
                       order_entry_section(matrix, mix_table(matrix, false)),
                       {"Probes", probe_tables(matrix)}};
  append(sections, criteria_sections(matrix, false));
  for (const Level& level : matrix.levels)
    sections.push_back(chart_sheet(level.name, level_figures(matrix, level)));
  Blocks costs = durability_table(matrix);
  for (Block& table : costs) table = with_margin_columns(std::get<Table>(table));
  const Table cells = measures_table(report, "", matrix.cells, with_level(matrix.axes));
  Sections rest = {
      chart_sheet("Side by side", figures_across_levels(matrix)),
      {"Ratios", report.ratios.blocks()},
      {"Scripts and statements", gathered(script_tables(matrix, false))},
      {"Routes", routes_table(matrix, false)},
      {"Pooler", pooler_table(matrix, false)},
      {"Durability",
       with_few_charts(gathered(costs, lag_table(matrix), lag_charts(matrix)), most_sheet_charts)},
      {"Events", event_blocks(matrix, false)},
      {"Blocking", blocking_table(matrix)},
      {"Waits", gathered(all_waits_table(matrix), counter_tables(matrix))},
      {"Ranks", rank_table(matrix)},
      {"Cells",
       gathered(Blocks{with_margin_columns(cells)}, report.footnotes.notes(), legend(matrix))},
      {"Runs", {tidy_runs(matrix)}},
      {"Environment", environment_table(report.results)}};
  append(sections, std::move(rest));
  return {"pgconc results", workbook_header(matrix), std::move(sections)};
}

}  // namespace

Document build_document(const results::Results& results, Format format, bool details) {
  const bool is_text = format == Format::table || format == Format::markdown;
  if (!results.anomalies.empty()) return anomalies_document(results, is_text, is_text && !details);
  if (results.exploration)
    return format == Format::table && !details ? one_screen(results)
                                               : exploration_document(results, format);
  const Report report{results};
  if (results.watch) return watch_document(report.matrix);
  Document document = is_text                  ? text_document(report, format, details)
                      : format == Format::html ? page_document(report)
                                               : workbook_document(report);
  speak_of_requests(report.matrix.cells, document);
  return document;
}

}  // namespace pgconc::report
