#include <fmt/core.h>

#include "formats.hpp"
#include "pgconc/base/collect.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

std::string csv_text(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet would run such text as a formula, even within quotes or after spaces.
  const std::string_view start = trim(text).substr(0, 1);
  if (start.find_first_of("=+-@") == 0) text.insert(0, "'");
  // Semicolons and tabs part fields in some locales' spreadsheets.
  if (text.find_first_of(",\"\n;\t") == std::string::npos) return text;
  return fmt::format("\"{}\"", replace_all(text, "\"", "\"\""));
}

}  // namespace

std::string draw_csv(const Table& table) {
  std::string text = join(mapped(mapped(table.columns, &Column::header), csv_text), ",") + "\r\n";
  const auto shown = [](const Field& field) {
    return field.number ? fmt::format("{}", *field.number) : csv_text(field.text);
  };
  for (const std::vector<Field>& row : table.rows) text += join(mapped(row, shown), ",") + "\r\n";
  return text;
}

}  // namespace pgconc::report
