#include "pgconc/report/report.hpp"

#include <fmt/core.h>

#include "formats/formats.hpp"
#include "formats/spec.hpp"
#include "junit/junit.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/results/json.hpp"
#include "sections/sections.hpp"

namespace pgconc::report {
namespace {

struct Spelling {
  std::string_view text;
  Format format;
};

/// Formats that make sense on standard output.
constexpr Spelling names[] = {{"table", Format::table},
                              {"json", Format::json},
                              {"csv", Format::csv},
                              {"markdown", Format::markdown}};

constexpr Spelling extensions[] = {
    {".json", Format::json},        {".csv", Format::csv},   {".md", Format::markdown},
    {".txt", Format::table},        {".html", Format::html}, {".ods", Format::ods},
    {".xlsx", Format::xlsx},        {".spec", Format::spec}, {".xml", Format::junit},
    {".toml", Format::accept_file},
};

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
  for (const Spelling& spelling : names) {
    if (to_lower(name) == spelling.text) return spelling.format;
    valid.emplace_back(spelling.text);
  }
  throw UsageError(unknown_name("format", name, valid));
}

Format format_of_path(const std::string& path) {
  Strings valid;
  for (const Spelling& spelling : extensions) {
    if (ends_with(to_lower(path), spelling.text)) return spelling.format;
    valid.emplace_back(spelling.text);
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
  if (format == Format::spec && results.exploration) return write_spec(results);
  if (format == Format::junit && (results.exploration || !results.cells.empty()))
    return write_junit(results);
  return render(build_document(results, format, terminal.details), format, terminal);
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
