#include "sections.hpp"

namespace pgconc::report {
namespace {

SectionKind::Build SectionKind::*view_for(Format format) {
  if (format == Format::csv) return &SectionKind::csv;
  if (format == Format::html) return &SectionKind::page;
  if (format == Format::ods || format == Format::xlsx) return &SectionKind::workbook;
  return &SectionKind::text;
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

Document build_document(const results::Results& results, Format format) {
  const Matrix matrix(results);
  const Footnotes footnotes(matrix);
  Report report{results, matrix, footnotes, format};
  for (const SectionKind* kind : sections_of(matrix)) {
    if (const SectionKind::Build build = kind->*view_for(format)) build(report);
  }
  return std::move(report.document);
}

bool has_cells(const Matrix& matrix) {
  return !matrix.cells.empty() || (matrix.results.anomalies.empty() && !matrix.results.watch);
}

}  // namespace pgconc::report
