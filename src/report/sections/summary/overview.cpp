#include <fmt/core.h>

#include "../../model/chart_scales.hpp"
#include "../../views/tidy.hpp"
#include "../charts/run_charts.hpp"
#include "../header.hpp"
#include "../notes/notes.hpp"
#include "../timing_tables.hpp"
#include "summary.hpp"

namespace pgconc::report {
namespace {

/// Below a table with more rows, a terminal has room for the command of one finding only.
constexpr std::size_t most_rows_with_commands = 8;

Section& add_lead(Report& report, std::string title) {
  Section& lead = report.add({std::move(title), {}, Section::Place::lead});
  append(lead, conclusion_of(report));
  return lead;
}

void add_notes(Section& section, const Report& report, std::vector<Note> footnotes) {
  append(section, std::move(footnotes));
  for (const std::string& text : report.results.notes) section.add(Note{"Note:", text});
}

void overview_summary(Report& report) {
  report.introduce("", header_lines(report.matrix));
  for (HeaderLine& line : report.document.header)
    line.value = replace_all(line.value, "closed loop: ", "");
  add_lead(report, "");
  const std::vector<Table> tables = summary_tables(report);
  append(report.add(""), tables);
  const bool is_short = tables.empty() || tables.front().rows.size() <= most_rows_with_commands;
  Section& notes = report.add("");
  add_notes(notes, report,
            report.footnotes.summaries(is_short || report.format == Format::markdown));
  if (!own_lead(report.matrix)) append(notes, report.ratios.doubts());
  append(report.add(""), summary_legend(report, tables));
}

void overview_text(Report& report) {
  report.introduce("", header_lines(report.matrix));
  add_lead(report, "");
  report.add("");  // for `Report::tables`
  add_notes(report.add(""), report, report.footnotes.notes());
  append(report.add(""), legend(report.matrix));
}

void overview_page(Report& report) {
  report.introduce("pgconc report", header_lines(report.matrix));
  Section& lead = add_lead(report, "");
  std::vector<Chart> charts = lead_figure(report).charts;
  if (charts.empty()) charts = percentile_charts(report.matrix);
  if (!charts.empty()) lead.add(std::move(charts.front()));
  for (Note& note : report.footnotes.summaries(true)) {
    note.style = Note::Style::card;
    lead.add(std::move(note));
  }
  Section& timings = report.add("Timings");
  const std::vector<Table> tables = summary_tables(report);
  append(timings, tables);
  add_notes(timings, report, report.ratios.doubts());
  append(timings, summary_legend(report, tables));
}

/// With the 95% intervals beside its figures, or below them where the chart needs whole rows.
void add_with_margins(Section& sheet, ChartedTable figure) {
  Table& table = figure.table;
  if (const std::size_t rows = table.rows.size(); rows > most_bar_groups) {
    table.title += fmt::format(", the first {} of {}", most_bar_groups, rows);
    table.rows.resize(most_bar_groups);
  }
  Table wider = with_margin_columns(table);
  // Narrow columns leave the print larger.
  for (Column& column : wider.columns)
    column.header.erase(0, ends_with(column.header, "± (95%)") ? column.header.rfind("±") : 0);
  bool fits_beside = true;
  for (Chart& chart : figure.charts) {
    if (!chart.source) continue;
    fits_beside = !chart.source->series_in_rows && chart.source->first_column == 1 &&
                  wider.columns.size() == table.columns.size() + chart.series.size();
    if (fits_beside) chart.source->column_step = 2;
  }
  sheet.add(fits_beside ? wider : table);
  append(sheet, std::move(figure.charts));
  if (Table margins = margins_of(table); !fits_beside && !margins.rows.empty())
    sheet.add(std::move(margins));
}

void overview_sheet(Report& report) {
  report.introduce("pgconc results", header_lines(report.matrix));
  Section& sheet = add_lead(report, "Summary");
  add_with_margins(sheet, lead_figure(report));
  add_notes(sheet, report, report.footnotes.summaries(true));
}

void add_rows_for_pivots(Report& report) {
  const Matrix& matrix = report.matrix;
  Strings axes = with_level(matrix.axes);
  Section& cells = report.add(
      {"Cells", {with_margin_columns(measures_table("", matrix.cells, axes, report.footnotes))}});
  append(cells, report.footnotes.notes());
  append(cells, legend(matrix));
  report.add({"Runs", {tidy_runs(matrix)}});
}

}  // namespace

const SectionKind overview_section{
    has_cells,      overview_summary,
    overview_text,  overview_page,
    overview_sheet, [](Report& report) { report.add({"", {tidy_cells(report.matrix)}}); }};

const SectionKind runs_section{has_cells, /*summary=*/nullptr, /*text=*/nullptr, /*page=*/nullptr,
                               add_rows_for_pivots};

}  // namespace pgconc::report
