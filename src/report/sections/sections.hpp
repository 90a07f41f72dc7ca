#pragma once

#include <iterator>

#include "../model/tidy_table.hpp"
#include "changes/level_ratios.hpp"
#include "charts/charted_table.hpp"
#include "notes/footnotes.hpp"
#include "pgconc/report/report.hpp"

/// What a report says, and in which order. Every view is built from the one table below.
namespace pgconc::report {

/// A document in the making.
struct Report {
  const results::Results& results;
  const Matrix& matrix;
  const Footnotes& footnotes;
  const LevelRatios& ratios;
  Format format;
  bool is_summary;  ///< of text; a page or a workbook has a summary and all else
  Document document;

  Section& add(std::string title) { return add(Section{std::move(title)}); }
  Section& add(Section section) { return document.sections.emplace_back(std::move(section)); }
  Section& add_folded(std::string title) {
    return add({std::move(title), {}, Section::Place::folded});
  }
  /// In text, where the cells' tables go: between the conclusion and the notes.
  Section& tables() { return document.sections.at(1); }
  /// The first kind of section that applies gives the report its name and its header.
  void introduce(std::string title, std::vector<HeaderLine> header);
};

/// One kind of content. It has no function for a view that it stays out of.
struct SectionKind {
  using Build = void (*)(Report&);

  bool (*applies)(const Matrix&);
  Build summary = nullptr;  ///< the terminal and Markdown
  Build text = nullptr;     ///< the same with --details
  Build page = nullptr;
  Build workbook = nullptr;
  Build csv = nullptr;  ///< the first table counts
  /// What it adds to the rows that programs read, for each cell and for each run.
  void (*cell_columns)(TidyTable&, const results::Results&, const results::Cell&) = nullptr;
  void (*run_columns)(TidyTable&, const results::Run&) = nullptr;
  /// Its answer to what the user asked, which every view starts with.
  std::vector<Note> (*conclusion)(const Matrix&) = nullptr;
  /// For cells that are only steps to an answer: what leads the report in place of their timings.
  /// It has at most one chart.
  ChartedTable (*lead)(const Matrix&) = nullptr;
};

constexpr SectionKind alike_in_all_views(decltype(SectionKind::applies) applies,
                                         SectionKind::Build build,
                                         decltype(SectionKind::conclusion) conclusion,
                                         decltype(SectionKind::cell_columns) columns = nullptr) {
  return {applies, build, build, build, build, nullptr, columns, nullptr, conclusion};
}

extern const SectionKind overview_section, order_entry_section, tuning_section, capacity_section,
    events_section, pooler_section, routes_section, blocking_section, baseline_section,
    precision_section, requirements_section, charts_section, timing_section, durability_section,
    waits_section, ranks_section, sql_section, runs_section, anomalies_section, exploration_section,
    watch_section, environment_section;

inline constexpr const SectionKind* section_kinds[] = {
    &overview_section, &order_entry_section, &tuning_section,       &capacity_section,
    &baseline_section, &precision_section,   &requirements_section, &charts_section,
    &timing_section,   &routes_section,      &pooler_section,       &durability_section,
    &events_section,   &blocking_section,    &waits_section,        &ranks_section,
    &sql_section,      &runs_section,        &anomalies_section,    &exploration_section,
    &watch_section,    &environment_section};

/// Those of `section_kinds` that apply.
std::vector<const SectionKind*> sections_of(const Matrix& matrix);

/// That of the first section which has one.
std::optional<ChartedTable> own_lead(const Matrix& matrix);

/// For any format but JSON.
Document build_document(const results::Results& results, Format format, bool details = false);

/// Whether the results are a benchmark's.
bool has_cells(const Matrix& matrix);

template <typename Item>
void append(Section& section, std::vector<Item> blocks) {
  std::move(blocks.begin(), blocks.end(), std::back_inserter(section.blocks));
}

}  // namespace pgconc::report
