#include "notes/notes.hpp"
#include "order_entry.hpp"
#include "script_tables.hpp"
#include "sections.hpp"
#include "timing_tables.hpp"

namespace pgconc::report {
namespace {

void add_level_tables(Section& section, const Report& report) {
  for (const Level& level : report.matrix.levels)
    append(section, level_tables(report.matrix, level, report.footnotes));
}

/// Statements are timed only on request. A mix's scripts are shown if it is the only task.
void timing_summary(Report& report) {
  constexpr std::size_t most_script_rows = 15;
  for (Table& table : script_tables(report.matrix, Detail::brief)) {
    if (starts_with(table.title, "statements")
            ? report.results.environment.lists_statements
            : starts_with(table.title, "scripts") && report.results.tasks.size() == 1 &&
                  table.rows.size() <= most_script_rows)
      report.tables().add(std::move(table));
  }
}

void timing_text(Report& report) {
  add_level_tables(report.tables(), report);
  append(report.tables(), script_tables(report.matrix, Detail::brief));
  append(report.tables(), report.ratios.blocks());
}

void timing_page(Report& report) {
  const Matrix& matrix = report.matrix;
  append(report.add_folded("Scripts and statements"), script_tables(matrix, Detail::full));
  append(report.add_folded("All findings and notes"), report.footnotes.notes());
  Section& section = report.add_folded("All tables");
  append(section, legend(matrix));
  add_level_tables(section, report);
  append(section, report.ratios.blocks());
  append(section, mix_tables(matrix, Detail::full));
  if (!matrix.sweep.empty()) {
    section.add(measures_table("every cell", matrix.cells, matrix.axes, report.footnotes));
  }
}

void timing_sheets(Report& report) {
  report.add({"Ratios", report.ratios.blocks()});
  append(report.add("Scripts and statements"), script_tables(report.matrix, Detail::full));
}

}  // namespace

const SectionKind timing_section{has_cells, timing_summary, timing_text, timing_page,
                                 timing_sheets};

}  // namespace pgconc::report
