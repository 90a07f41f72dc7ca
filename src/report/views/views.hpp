#pragma once

#include <iterator>

#include "../model/matrix.hpp"
#include "pgconc/report/report.hpp"

/// What a report says, and in which order, for each kind of reader.
namespace pgconc::report {

/// For the terminal and Markdown: tables, then notes. Unless `all_waits`, only a plan of few cells
/// has a table of waits for each.
Document text_view(const Matrix& matrix, bool all_waits);

/// For HTML: findings, charts, tables, the SQL and the environment.
Document page_view(const Matrix& matrix);

/// For spreadsheets: a section for each sheet, with charts tied to its tables.
Document workbook_view(const Matrix& matrix);

/// For the results of `pgconc anomalies`. Text shows steps only if there is a single anomaly.
Document anomalies_view(const results::Results& results, Format format);

/// For the results of `pgconc watch`.
Document watch_view(const results::Results& results, const results::Watch& watch);

/// The machine, the command, and each target with its settings.
Table environment_table(const results::Results& results);

template <typename Item>
void append(Section& section, std::vector<Item> blocks) {
  std::move(blocks.begin(), blocks.end(), std::back_inserter(section.blocks));
}

}  // namespace pgconc::report
