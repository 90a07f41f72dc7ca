#include "level_ratios.hpp"
#include "notes/legend.hpp"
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

void timing_text(Report& report) {
  add_level_tables(report.tables(), report);
  append(report.tables(), script_tables(report.matrix, Detail::brief));
  append(report.tables(), level_ratios(report.matrix));
}

void timing_page(Report& report) {
  const Matrix& matrix = report.matrix;
  Section& section = report.add("Tables");
  append(section, legend(matrix));
  add_level_tables(section, report);
  append(section, level_ratios(matrix));
  append(section, mix_tables(matrix, Detail::full));
  append(section, script_tables(matrix, Detail::full));
  if (!matrix.sweep.empty()) {
    section.blocks.emplace_back(
        measures_table("every cell", matrix.cells, matrix.axes, report.footnotes));
  }
}

void timing_sheets(Report& report) {
  report.add({"Ratios", level_ratios(report.matrix, Notation::numbers)});
  append(report.add("Scripts and statements"), script_tables(report.matrix, Detail::full));
}

}  // namespace

const SectionKind timing_section{has_cells, timing_text, timing_page, timing_sheets};

}  // namespace pgconc::report
