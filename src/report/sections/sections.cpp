#include "sections.hpp"

#include <utility>

#include "routes.hpp"

namespace pgconc::report {
namespace {

SectionKind::Build SectionKind::*view_of(const Report& report) {
  if (report.format == Format::csv) return &SectionKind::csv;
  if (report.format == Format::html) return &SectionKind::page;
  if (report.format == Format::ods || report.format == Format::xlsx) return &SectionKind::workbook;
  return report.is_summary ? &SectionKind::summary : &SectionKind::text;
}

/// Markdown can hold all that its summary leaves out, folded.
void fold_in_details(Report& summary) {
  Report details{summary.results, summary.matrix, summary.footnotes,
                 summary.ratios,  summary.format, false};
  for (const SectionKind* kind : sections_of(summary.matrix)) {
    if (kind->text != nullptr && kind->text != kind->summary) kind->text(details);
  }
  for (Section& section : details.document.sections) {
    if (std::exchange(section.place, Section::Place::folded) != Section::Place::lead)
      summary.add(std::move(section));
  }
}

}  // namespace

void Report::introduce(std::string title, std::vector<HeaderLine> header) {
  if (!document.sections.empty()) return;
  document.title = std::move(title);
  document.header = std::move(header);
}

std::vector<const SectionKind*> sections_of(const Matrix& matrix) {
  std::vector<const SectionKind*> kinds;
  for (const SectionKind* kind : section_kinds) {
    if (kind->applies(matrix)) kinds.push_back(kind);
  }
  return kinds;
}

std::optional<ChartedTable> own_lead(const Matrix& matrix) {
  for (const SectionKind* kind : sections_of(matrix)) {
    if (kind->lead != nullptr) return kind->lead(matrix);
  }
  return std::nullopt;
}

Document build_document(const results::Results& results, Format format, bool details) {
  const Matrix matrix(results);
  const Footnotes footnotes(matrix);
  const LevelRatios ratios(matrix);
  const bool is_text = format == Format::table || format == Format::markdown;
  Report report{results, matrix, footnotes, ratios, format, is_text && !details};
  for (const SectionKind* kind : sections_of(matrix)) {
    if (const SectionKind::Build build = kind->*view_of(report)) build(report);
  }
  if (report.is_summary && format == Format::markdown) fold_in_details(report);
  if (report.is_summary && format == Format::table && !matrix.cells.empty()) {
    report.document.sections.back().add(
        Note{"More:", "pgconc report --details, or pgconc report -o report.html", Tone::muted});
  }
  if (format != Format::csv) speak_of_requests(matrix.cells, report.document);
  return std::move(report.document);
}

bool has_cells(const Matrix& matrix) {
  return !matrix.cells.empty() ||
         (matrix.results.anomalies.empty() && !matrix.results.watch && !matrix.results.exploration);
}

}  // namespace pgconc::report
