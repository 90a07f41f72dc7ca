#pragma once

#include <cstdint>
#include <tuple>

#include "pgconc/report/document.hpp"

/// A document laid out on grids, which both kinds of workbook then only have to write down.
/// Rows and columns count from 0, and lengths are in pixels at 96 to the inch.
namespace pgconc::report {

inline constexpr int row_height = 20;
inline constexpr std::uint32_t header_background = 0xE8EDF2;
inline constexpr std::uint32_t grid_color = 0xD9D9D9;

struct CellStyle {
  enum class Role { body, title, header };

  Role role = Role::body;
  Tone tone = Tone::plain;
  bool right = false;
  int decimals = -1;   ///< negative for text
  std::string prefix;  ///< shown around a number, and no part of its value
  std::string suffix;

  bool bold() const { return role != Role::body || tone == Tone::bad; }
  std::optional<std::uint32_t> color() const;

  auto key() const { return std::tie(role, tone, right, decimals, prefix, suffix); }
  bool operator<(const CellStyle& other) const { return key() < other.key(); }
};

struct SheetCell {
  std::string text;  ///< printable; of a number, as it is shown
  std::optional<double> number;
  CellStyle style;
};

struct Position {
  std::size_t row = 0;
  std::size_t column = 0;
};

struct CellRange {
  Position first;
  Position last;
};

struct SheetChart {
  const Chart* chart = nullptr;
  CellRange labels;
  std::vector<Position> names;  ///< these two have an entry for each series
  std::vector<CellRange> values;
  Position corner;
  int width = 0;
  int height = 0;

  enum class Legend { none, below, beside };
  Legend legend() const;
  /// Left to itself, a spreadsheet starts near the lowest value, and magnifies small differences.
  bool starts_at_zero() const;
  std::string value_title() const;
};

struct Sheet {
  std::string name;  ///< valid, and unique in its workbook
  std::vector<std::vector<SheetCell>> rows;
  std::vector<int> column_widths;  ///< the last is that of the charts, if there are any
  Position frozen;                 ///< the first cell that scrolls
  std::vector<SheetChart> charts;
  bool is_one_page = false;              ///< upright, with its charts below their tables
  int print_scale = 100;                 ///< in percent
  std::vector<std::size_t> page_breaks;  ///< the rows that start a page; else pages just fill up
};

/// The rows from `first` to before `end`.
struct RowSpan {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// For landscape A4 with margins of 15 mm: chooses a scale and page breaks that cut no chart, and
/// none of `tables` that fits on a page. The row above `Sheet::frozen` is printed on every page.
void paginate(Sheet& sheet, const std::vector<RowSpan>& tables);

/// A sheet for each section that has blocks, with the title and facts on the first. Points into
/// `document`.
std::vector<Sheet> lay_out(const Document& document);

}  // namespace pgconc::report
