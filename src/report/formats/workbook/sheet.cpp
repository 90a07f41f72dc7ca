#include "sheet.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "../../model/chart_scales.hpp"
#include "../../model/table_builder.hpp"
#include "../palette.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

using Role = CellStyle::Role;

constexpr std::size_t longest_text = 16'000;  ///< Excel takes 32,767 UTF-16 units in a cell
constexpr std::size_t longest_name = 31;      ///< of a sheet, in Excel
constexpr std::size_t note_width = 110;
constexpr std::size_t widest_column = 70;
constexpr std::size_t most_frozen_rows = 10;
constexpr std::size_t most_rows_in_view = 25;
constexpr int margin_width = 24;
constexpr int width_of_page = 880;  ///< for notes and a chart

SheetCell text_cell(std::string_view text, CellStyle style = {}) {
  return {one_line(printable(text), longest_text), std::nullopt, std::move(style)};
}

SheetCell cell_of(const Field& field, bool right) {
  CellStyle style{Role::body, field.tone, right};
  if (!field.number || !std::isfinite(*field.number)) return text_cell(field.text, style);
  style.decimals = field.decimals;
  // Marks and units around the number go into its format. A margin has a column of its own.
  const std::string digits = with_commas(*field.number, field.decimals);
  const std::string text = printable(field.text.substr(0, field.text.find(plus_minus)));
  if (const std::size_t at = text.find(digits); at != text.npos && !contains(text, '"')) {
    style.prefix = text.substr(0, at);
    style.suffix = text.substr(at + digits.size());
  }
  return {style.prefix + digits + style.suffix, field.number, style};
}

bool has_intervals(const Chart& chart) {
  return any_of(chart.series, [](const Series& series) {
    return any_of(series.points, [](const auto& point) { return point && point->ci95; });
  });
}

/// The numbers of a chart that has no table, with a column for each series and for its margins.
Table table_of(const Chart& chart) {
  TableBuilder table(has_text(chart.title, chart.y_title)
                         ? chart.title
                         : chart.title + " (" + chart.y_title + ")");
  const bool has_margins = has_intervals(chart);
  for (std::size_t i = 0; i < chart.labels.size(); ++i) {
    table.start_row();
    table.label(chart.x_title, chart.labels[i]);
    std::string remarks;
    for (const Series& series : chart.series) {
      const std::optional<Point> point = i < series.points.size() ? series.points[i] : std::nullopt;
      Field field = point ? number_field(point->y) : Field();
      field.ci95 = point.value_or(Point()).ci95;
      remarks += point.value_or(Point()).remark;
      table.number(series.name, field);
      if (has_margins) table.number("± (95%)", margin_field(field));
    }
    table.remark("change", text_field(remarks));
  }
  return table.finish();
}

/// A workbook's chart has no place for a mark, so it is put in words.
std::string describe_mark(const Chart& chart, const ChartMark& mark) {
  const auto next = std::lower_bound(chart.x.begin(), chart.x.end(), mark.x);
  const double position =
      chart.x.empty() ? std::ceil(mark.x) : static_cast<double>(next - chart.x.begin());
  const auto last = static_cast<double>(chart.labels.size() - 1);
  return fmt::format("{}: {}",
                     chart.labels[static_cast<std::size_t>(std::clamp(position, 0.0, last))],
                     mark.label);
}

/// It fits a printed page at full size.
int height_of(const Chart& chart) {
  if (chart.kind != Chart::Kind::bars) return 17 * row_height;
  const std::size_t bars = chart.labels.size() * (chart.series.size() + 1);
  return static_cast<int>(std::clamp<std::size_t>(6 + bars / 2, 12, 28)) * row_height;
}

/// Stacks tables and notes on the left, and each chart on the right of its table, or below it.
class SheetLayout {
 public:
  void keep_to_one_page() { sheet_.is_one_page = true; }

  void add_header(const Document& document) {
    if (!document.title.empty()) sheet_.rows.push_back({text_cell(document.title, {Role::title})});
    for (const HeaderLine& entry : document.header) {
      std::string name = entry.name;
      for (const std::string& line : wrap(entry.value, note_width - 30)) {
        sheet_.rows.push_back(
            {text_cell(std::exchange(name, ""), {Role::body, Tone::muted}), text_cell(line)});
      }
    }
  }

  void add(const Table& table) {
    start_block(table.title);
    tables_.push_back({sheet_.rows.size(), table.rows.size(),
                       sheet_.rows.size() - (table.title.empty() ? 0 : 1)});
    std::vector<SheetCell> header;
    for (const Column& column : table.columns) {
      header.push_back(text_cell(column.header, {Role::header, Tone::plain, column.numeric}));
    }
    add_table_row(std::move(header));
    for (const std::vector<Field>& fields : table.rows) {
      std::vector<SheetCell> row;
      row.reserve(fields.size());
      for (std::size_t i = 0; i < std::min(fields.size(), table.columns.size()); ++i) {
        row.push_back(cell_of(fields[i], table.columns[i].numeric));
      }
      add_table_row(std::move(row));
    }
    after_table_ = true;
  }

  void add(const Chart& chart) {
    if (chart.labels.empty() || chart.series.empty()) return;
    const bool has_table = chart.source && !tables_.empty();
    if (!has_table) add(table_of(chart));
    const Chart::Source source =
        has_table ? *chart.source : Chart::Source{false, 0, 1, 0, has_intervals(chart) ? 2U : 1U};
    const std::size_t header = tables_.back().header_row;
    const std::size_t row = header + 1 + source.first_row;
    const std::size_t column = source.first_column;
    const std::size_t last = chart.labels.size() - 1;
    SheetChart& placed = sheet_.charts.emplace_back(SheetChart{&chart});
    // Below a header that may be frozen.
    placed.corner.row =
        std::max(header + (tables_.back().rows > most_rows_in_view ? 1 : 0), end_of_charts_);
    if (sheet_.is_one_page) placed.corner.row = std::max(sheet_.rows.size() + 1, end_of_charts_);
    placed.width = placed.legend() == SheetChart::Legend::beside || sheet_.is_one_page ? 860 : 640;
    placed.height = height_of(chart);
    end_of_charts_ = placed.corner.row + placed.height / row_height + 1;
    placed.labels = source.series_in_rows
                        ? CellRange{{header, column}, {header, column + last}}
                        : CellRange{{row, source.name_column}, {row + last, source.name_column}};
    for (std::size_t i = 0; i < chart.series.size(); ++i) {
      if (source.series_in_rows) {
        placed.names.push_back({row + i, source.name_column});
        placed.values.push_back({{row + i, column}, {row + i, column + last}});
      } else {
        const std::size_t own = column + i * source.column_step;
        placed.names.push_back({header, own});
        placed.values.push_back({{row, own}, {row + last, own}});
      }
    }
    for (const ChartMark& mark : chart.marks) add(Note{"", describe_mark(chart, mark)});
  }

  void add(const Note& note) {
    const bool concludes = note.style == Note::Style::conclusion;
    if (concludes != std::exchange(in_conclusion_, concludes) || after_table_) start_block("");
    for (const std::string& line : wrap(note.label + " " + note.text, note_width)) {
      sheet_.rows.push_back({text_cell(line, {concludes ? Role::title : Role::body, note.tone})});
    }
    if (note.command.empty()) return;
    // A page would cut a long line off, and a shell joins these again.
    const CellStyle style{Role::body, Tone::muted};
    std::string line = "Try:";
    for (const std::string& word : split(note.command, ' ')) {
      const bool is_quoted = std::count(line.begin(), line.end(), '\'') % 2 == 1;
      if (sheet_.is_one_page && !is_quoted && starts_with(word, "-") &&
          line.size() > note_width - 40)
        sheet_.rows.push_back({text_cell(std::exchange(line, "") + " \\", style)});
      line += " " + word;
    }
    sheet_.rows.push_back({text_cell(line, style)});
  }

  void add(const Listing& listing) {
    start_block(listing.title);
    for (const std::string& line : split(listing.text, '\n'))
      sheet_.rows.push_back({text_cell(line)});
  }

  Sheet finish(std::string name) {
    sheet_.name = std::move(name);
    sheet_.rows.resize(std::max(sheet_.rows.size(), end_of_charts_));
    if (sheet_.is_one_page) {
      const std::vector<int>& widths = sheet_.column_widths;
      const int spare = width_of_page - std::accumulate(widths.begin(), widths.end(), 0);
      sheet_.column_widths.push_back(std::max(spare, margin_width));
      return std::move(sheet_);
    }
    freeze_header();
    sheet_.column_widths.push_back(margin_width);
    // Pages end between columns, so the charts stand in a single one.
    int widest = 0;
    for (SheetChart& placed : sheet_.charts) {
      placed.corner.column = sheet_.column_widths.size();
      widest = std::max(widest, placed.width + margin_width);
    }
    if (widest > 0) sheet_.column_widths.push_back(widest);
    std::vector<RowSpan> spans;
    for (const PlacedTable& table : tables_)
      spans.push_back({table.first_row, table.header_row + table.rows + 1});
    paginate(sheet_, spans);
    return std::move(sheet_);
  }

 private:
  struct PlacedTable {
    std::size_t header_row;
    std::size_t rows;
    std::size_t first_row;  ///< of its title, if it has one
  };

  void start_block(std::string_view title) {
    if (!sheet_.rows.empty()) sheet_.rows.resize(std::max(sheet_.rows.size() + 1, end_of_charts_));
    if (!title.empty()) sheet_.rows.push_back({text_cell(title, {Role::title})});
    after_table_ = false;
  }

  /// Only tables set widths; other text runs on over the empty cells beside it.
  void add_table_row(std::vector<SheetCell> row) {
    std::vector<int>& widths = sheet_.column_widths;
    widths.resize(std::max(widths.size(), row.size()), 64);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto characters =
          static_cast<int>(std::min(character_count(row[i].text), widest_column));
      widths[i] = std::max(widths[i], characters * (row[i].style.bold() ? 8 : 7) + 20);
    }
    sheet_.rows.push_back(std::move(row));
  }

  /// A header that stayed in view over other tables would mislabel them, so the first table must
  /// be most of the sheet.
  void freeze_header() {
    const std::size_t rows = sum_of(tables_, &PlacedTable::rows);
    if (rows == 0 || 2 * tables_[0].rows <= rows) return;
    if (!sheet_.charts.empty() && tables_[0].rows <= most_rows_in_view) return;
    if (tables_[0].header_row < most_frozen_rows) sheet_.frozen = {tables_[0].header_row + 1, 1};
  }

  Sheet sheet_;
  std::vector<PlacedTable> tables_;
  std::size_t end_of_charts_ = 0;  ///< the first row below them
  bool after_table_ = false;
  bool in_conclusion_ = false;
};

std::string sheet_name(std::string_view title, const std::vector<Sheet>& others) {
  std::string base = printable(title);
  std::replace_if(
      base.begin(), base.end(),
      [](char byte) { return contains(std::string_view("[]:*?/\\'"), byte); }, ' ');
  base = trim(base).empty() ? "Sheet" : base;
  std::string name = one_line(base, longest_name);
  const auto is_taken = [&](const Sheet& other) { return to_lower(other.name) == to_lower(name); };
  for (int number = 2; any_of(others, is_taken); ++number) {
    name = fmt::format("{} {}", one_line(base, longest_name - 6), number);
  }
  return name;
}

}  // namespace

std::optional<std::uint32_t> CellStyle::color() const {
  constexpr std::uint32_t colors[] = {0, 0x00704F, 0xB42318, 0x6B7480};
  if (tone == Tone::plain) return std::nullopt;
  return colors[static_cast<std::size_t>(tone)];
}

SheetChart::Legend SheetChart::legend() const {
  if (!needs_legend(*chart)) return Legend::none;
  return chart->series.size() > most_series / 2 ? Legend::beside : Legend::below;
}

bool SheetChart::starts_at_zero() const {
  for (const Series& series : chart->series) {
    for (const std::optional<Point>& point : series.points) {
      if (point && point->y < 0) return false;
    }
  }
  return !chart->log_y;
}

std::string SheetChart::value_title() const {
  return report::value_title(*chart, chart->log_y);
}

std::vector<Sheet> lay_out(const Document& document) {
  std::vector<Sheet> sheets;
  SheetLayout layout;
  layout.add_header(document);
  for (const Section& section : document.sections) {
    if (section.blocks.empty()) continue;
    const auto is_chart = [](const Block& block) { return std::holds_alternative<Chart>(block); };
    if (section.title == "Summary" && count_if(section.blocks, is_chart) <= 1)
      layout.keep_to_one_page();
    for (const Block& block : section.blocks) {
      std::visit([&](const auto& held) { layout.add(held); }, block);
    }
    sheets.push_back(layout.finish(sheet_name(section.title, sheets)));
    layout = SheetLayout();
  }
  if (sheets.empty()) sheets.push_back(layout.finish(sheet_name(document.title, sheets)));
  return sheets;
}

}  // namespace pgconc::report
