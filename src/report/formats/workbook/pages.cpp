#include <algorithm>
#include <numeric>

#include "pgconc/base/ranges.hpp"
#include "sheet.hpp"

namespace pgconc::report {
namespace {

/// Within the margins, less some room for programs that measure rows and columns differently.
constexpr int page_width = 970;
constexpr int page_height = 650;
/// Notes run on beyond a narrow table.
constexpr int width_of_notes = 860;
/// Smaller print cannot be read, so a wider table goes on to further pages.
constexpr int least_scale = 45;
/// Excel takes no more.
constexpr std::size_t most_breaks = 1000;

bool is_cut(const std::vector<RowSpan>& spans, std::size_t row) {
  return any_of(spans, [&](const RowSpan& span) { return span.first < row && row < span.end; });
}

}  // namespace

void paginate(Sheet& sheet, const std::vector<RowSpan>& tables) {
  std::vector<RowSpan> charts;
  std::size_t rows = sheet.rows.size();
  for (const SheetChart& placed : sheet.charts) {
    charts.push_back({placed.corner.row, placed.corner.row + placed.height / row_height + 1});
    rows = std::max(rows, charts.back().end);
  }
  const int width = std::accumulate(sheet.column_widths.begin(), sheet.column_widths.end(), 0);
  sheet.print_scale = std::clamp(100 * page_width / std::max(width, width_of_notes),
                                 charts.empty() ? least_scale : 10, 100);
  if (charts.empty() && tables.size() < 2) return;

  const std::size_t capacity = 100 * page_height / sheet.print_scale / row_height - 1;
  std::vector<RowSpan> whole = charts;
  std::copy_if(tables.begin(), tables.end(), std::back_inserter(whole),
               [&](const RowSpan& table) { return table.end - table.first <= capacity; });
  for (std::size_t start = 0; start + capacity < rows && sheet.page_breaks.size() < most_breaks;) {
    const auto last_gap = [&](const std::vector<RowSpan>& spans) {
      std::size_t row = start + capacity;
      while (row > start && is_cut(spans, row)) --row;
      return row;
    };
    // A table and the charts beside it may leave no gap that they share.
    const std::size_t gap = last_gap(whole);
    start =
        sheet.page_breaks.emplace_back(gap > start ? gap : std::max(last_gap(charts), start + 1));
  }
}

}  // namespace pgconc::report
