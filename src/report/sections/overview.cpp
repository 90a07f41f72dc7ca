#include "../model/labels.hpp"
#include "../views/tidy.hpp"
#include "charts/cell_charts.hpp"
#include "durability.hpp"
#include "header.hpp"
#include "level_ratios.hpp"
#include "notes/legend.hpp"
#include "sections.hpp"
#include "timing_tables.hpp"

namespace pgconc::report {
namespace {

void overview_text(Report& report) {
  report.introduce("", header_lines(report.matrix));
  report.add("");  // for `Report::tables`
  append(report.add(""), report.footnotes.notes());
  Section& ending = report.add("");
  append(ending, legend(report.matrix));
  append(ending, conclusions(report.matrix));
}

void overview_page(Report& report) {
  const Matrix& matrix = report.matrix;
  report.introduce("pgconc report", header_lines(matrix));
  Section& findings = report.add("Findings");
  append(findings, conclusions(matrix));
  append(findings, ratio_ranges(matrix));
  append(findings, durability_tables(matrix));
  append(findings, report.footnotes.notes());
}

void overview_sheet(Report& report) {
  const Matrix& matrix = report.matrix;
  report.introduce("pgconc results", header_lines(matrix));
  Strings axes = matrix.axes;
  add_once(axes, std::string(plan::isolation_axis));
  Section& sheet = report.add("Summary");
  append(sheet, conclusions(matrix));
  sheet.blocks.emplace_back(
      with_margin_columns(measures_table("", matrix.cells, axes, report.footnotes)));
  append(sheet, report.footnotes.notes());
  append(sheet, legend(matrix));
}

}  // namespace

const SectionKind overview_section{has_cells, overview_text, overview_page, overview_sheet,
                                   [](Report& report) {
                                     report.add({"", {tidy_cells(report.matrix)}});
                                   }};

const SectionKind runs_section{has_cells, nullptr, nullptr, [](Report& report) {
                                 report.add({"Runs", {tidy_runs(report.matrix)}});
                               }};

}  // namespace pgconc::report
