#include "pgconc/report/report.hpp"

#include <fmt/core.h>

#include "formats/formats.hpp"
#include "junit/test_cases.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/results/json.hpp"
#include "views/views.hpp"

namespace pgconc::report {
namespace {

struct Spelling {
  Format format;
  std::string_view extension;
  std::string_view name = {};  ///< of those that make sense on standard output
};

constexpr Spelling spellings[] = {
    {Format::json, ".json", "json"},
    {Format::csv, ".csv", "csv"},
    {Format::markdown, ".md", "markdown"},
    {Format::table, ".txt", "table"},
    {Format::html, ".html"},
    {Format::ods, ".ods"},
    {Format::xlsx, ".xlsx"},
    {Format::spec, ".spec"},
    {Format::junit, ".xml"},
    {Format::accept_file, ".toml"},
};

/// Pages and workbooks have room for all.
bool wants_details(Format format, const Terminal& terminal) {
  return terminal.details || (format != Format::table && format != Format::markdown);
}

const Table& first_table(const Document& document) {
  for (const Section& section : document.sections) {
    for (const Block& block : section.blocks) {
      if (const auto* table = std::get_if<Table>(&block)) return *table;
    }
  }
  throw UsageError("this report has no table to write as CSV; choose another format");
}

}  // namespace

Format parse_format(std::string_view name) {
  Strings valid;
  for (const Spelling& spelling : spellings) {
    if (spelling.name.empty()) continue;
    if (to_lower(name) == spelling.name) return spelling.format;
    valid.emplace_back(spelling.name);
  }
  throw UsageError(unknown_name("format", name, valid));
}

Format format_of_path(const std::string& path) {
  Strings valid;
  for (const Spelling& spelling : spellings) {
    if (ends_with(to_lower(path), spelling.extension)) return spelling.format;
    valid.emplace_back(spelling.extension);
  }
  throw UsageError(
      fmt::format("the name '{}' gives no format; end it with one of {}", path, join(valid, ", ")));
}

std::string purpose_of(Format format) {
  if (format == Format::spec)
    return "a .spec file holds the counter-examples of one task of pgconc explore";
  if (format == Format::accept_file)
    return "a .toml file holds the findings of pgconc explore, for --accept";
  return "an .xml file holds the JUnit tests of pgconc explore, a benchmark or a gate";
}

std::string render(const results::Results& results, Format format, const Terminal& terminal) {
  if (format == Format::json) return results::to_json(results);
  if (format == Format::csv) return draw_csv(tidy_results(results));
  if (format == Format::spec && results.exploration) return write_spec(results);
  if (format == Format::junit && (results.exploration || !results.cells.empty()))
    return write_junit(results);
  return render(build_document(results, format, terminal.details), format, terminal);
}

std::string render(const ComparisonReport& report, Format format, const Terminal& terminal) {
  if (format == Format::json) return comparison_json(report);
  if (format == Format::csv) return draw_csv(tidy_comparison(report));
  if (format == Format::junit && report.gate) return write_junit(report);
  return render(comparison_view(report, format, wants_details(format, terminal)), format, terminal);
}

std::string render(const analysis::Trend& trend, Format format, const Terminal& terminal) {
  if (format == Format::json) return trend_json(trend);
  if (format == Format::csv) return draw_csv(tidy_trend(trend));
  return render(trend_view(trend, wants_details(format, terminal)), format, terminal);
}

std::string render(const Document& document, Format format, const Terminal& terminal) {
  switch (format) {
    case Format::table:
      return draw_terminal(document, terminal);
    case Format::markdown:
      return draw_markdown(document);
    case Format::csv:
      return draw_csv(first_table(document));
    case Format::html:
      return draw_html(document);
    case Format::ods:
      return draw_ods(document);
    case Format::xlsx:
      return draw_xlsx(document);
    case Format::spec:
    case Format::junit:
    case Format::accept_file:
      throw UsageError(purpose_of(format) + "; choose another format");
    case Format::json:
      break;
  }
  throw UsageError("this report has no JSON form; choose another format");
}

}  // namespace pgconc::report
