#include <fmt/core.h>
#include <sys/mman.h>
#include <xlsxwriter.h>

#include <fstream>
#include <map>
#include <memory>
#include <sstream>

#include "../formats.hpp"
#include "../palette.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/report/printable.hpp"
#include "sheet.hpp"

namespace pgconc::report {
namespace {

void check(lxw_error error) {
  if (error != LXW_NO_ERROR) {
    throw RunError(fmt::format("cannot make the XLSX workbook: {}", lxw_strerror(error)));
  }
}

template <typename Object>
Object* checked(Object* object) {
  if (object == nullptr) check(LXW_ERROR_MEMORY_MALLOC_FAILED);
  return object;
}

lxw_row_t row_of(const Position& position) {
  return static_cast<lxw_row_t>(position.row);
}

/// One too large for the type stays too large for a sheet, and is refused.
lxw_col_t column_of(const Position& position) {
  return static_cast<lxw_col_t>(std::min<std::size_t>(position.column, LXW_COL_MAX));
}

/// The library takes a title that starts with "=" for a formula.
std::string title_text(std::string_view title) {
  const std::string text = printable_line(title);
  return starts_with(text, "=") ? " " + text : text;
}

std::string number_format(const CellStyle& style) {
  const auto literal = [](const std::string& text) { return text.empty() ? "" : '"' + text + '"'; };
  const std::string fraction = style.decimals > 0 ? "." + std::string(style.decimals, '0') : "";
  return literal(style.prefix) + "#,##0" + fraction + literal(style.suffix);
}

void style_series(lxw_chart_series* series, const Chart& chart, std::size_t index) {
  constexpr std::uint8_t markers[] = {LXW_CHART_MARKER_CIRCLE,   LXW_CHART_MARKER_SQUARE,
                                      LXW_CHART_MARKER_TRIANGLE, LXW_CHART_MARKER_DIAMOND,
                                      LXW_CHART_MARKER_X,        LXW_CHART_MARKER_PLUS};
  const SeriesStyle style = series_style(index);
  lxw_chart_fill fill{};
  fill.color = style.color;
  if (chart.kind != Chart::Kind::lines) {
    chart_series_set_fill(series, &fill);
    return;
  }
  lxw_chart_line line{};
  line.color = style.color;
  line.width = 1.5;
  if (chart.labels.size() <= most_markers) {
    chart_series_set_marker_type(series, markers[static_cast<std::size_t>(style.marker)]);
    chart_series_set_marker_size(series, 7);
    chart_series_set_marker_line(series, &line);
    // Excel would fill the square around a cross.
    if (style.marker < Marker::cross) chart_series_set_marker_fill(series, &fill);
  }
  if (style.dashed) line.dash_type = LXW_CHART_LINE_DASH_DASH;
  chart_series_set_line(series, &line);
}

void style_axes(lxw_chart* drawn, const SheetChart& placed) {
  const Chart& chart = *placed.chart;
  const bool is_bars = chart.kind == Chart::Kind::bars;
  lxw_chart_axis* labels = is_bars ? drawn->y_axis : drawn->x_axis;
  lxw_chart_axis* values = is_bars ? drawn->x_axis : drawn->y_axis;
  if (!chart.x_title.empty()) chart_axis_set_name(labels, title_text(chart.x_title).c_str());
  chart_axis_set_name(values, title_text(placed.value_title()).c_str());
  chart_axis_set_num_format(values, "General");
  lxw_chart_line grid{};
  grid.color = grid_color;
  chart_axis_major_gridlines_set_line(values, &grid);
  if (chart.log_y) {
    chart_axis_set_log_base(values, 10);
    // Or the labels would cross the chart at 1.
    chart_axis_set_label_position(labels, LXW_CHART_AXIS_LABEL_POSITION_LOW);
  } else if (placed.starts_at_zero() && chart.kind != Chart::Kind::stacked_areas) {
    // Areas start at zero as it is, and the library refuses them a minimum.
    chart_axis_set_min(values, 0);
  }
  if (is_bars) {
    // In the order of the table's rows, with the scale still at the bottom.
    chart_axis_set_reverse(labels);
    chart_axis_set_crossing_max(labels);
  }
}

void set_up_printing(lxw_worksheet* page, const Sheet& sheet) {
  constexpr std::uint8_t a4 = 9;
  constexpr double margin_inches = 0.59;
  worksheet_set_paper(page, a4);
  worksheet_set_margins(page, margin_inches, margin_inches, margin_inches, margin_inches);
  if (sheet.is_one_page) return worksheet_fit_to_pages(page, 1, 1);
  worksheet_set_landscape(page);
  // A column's width depends on the reader's fonts, so only the reader can fit a chart beside it.
  if (sheet.charts.empty()) {
    worksheet_set_print_scale(page, static_cast<std::uint16_t>(sheet.print_scale));
  } else {
    worksheet_fit_to_pages(page, 1, 0);
  }
  if (const lxw_row_t below = row_of(sheet.frozen); below > 0)
    check(worksheet_repeat_rows(page, below - 1, below - 1));
  if (sheet.page_breaks.empty()) return;
  std::vector<lxw_row_t> breaks;
  for (const std::size_t row : sheet.page_breaks) breaks.push_back(row_of({row}));
  breaks.push_back(0);
  check(worksheet_set_h_pagebreaks(page, breaks.data()));
}

class Workbook {
 public:
  explicit Workbook(const std::string& path)
      : book_(checked(workbook_new(path.c_str())), lxw_workbook_free) {
    // A fixed date, so that the same results always give the same file.
    lxw_doc_properties properties{};
    properties.created = 315'532'800;
    check(workbook_set_properties(book_.get(), &properties));
  }

  void add(const Sheet& sheet) {
    lxw_worksheet* page = checked(workbook_add_worksheet(book_.get(), sheet.name.c_str()));
    for (Position at; at.column < sheet.column_widths.size(); ++at.column) {
      const double characters = (sheet.column_widths[at.column] - 5) / 7.0;
      check(worksheet_set_column(page, column_of(at), column_of(at), characters, nullptr));
    }
    for (Position at; at.row < sheet.rows.size(); ++at.row) {
      for (at.column = 0; at.column < sheet.rows[at.row].size(); ++at.column) {
        const SheetCell& cell = sheet.rows[at.row][at.column];
        lxw_format* format = format_for(cell.style);
        check(cell.number
                  ? worksheet_write_number(page, row_of(at), column_of(at), *cell.number, format)
                  : worksheet_write_string(page, row_of(at), column_of(at), cell.text.c_str(),
                                           format));
      }
    }
    if (sheet.frozen.row > 0) {
      worksheet_freeze_panes(page, row_of(sheet.frozen), column_of(sheet.frozen));
    }
    set_up_printing(page, sheet);
    for (const SheetChart& placed : sheet.charts) {
      // The library's charts are 480 by 288 pixels.
      lxw_chart_options options{};
      options.x_scale = placed.width / 480.0;
      options.y_scale = placed.height / 288.0;
      check(worksheet_insert_chart_opt(page, row_of(placed.corner), column_of(placed.corner),
                                       draw(placed, sheet.name.c_str()), &options));
    }
  }

  void close() { check(workbook_close(book_.release())); }

 private:
  lxw_format* format_for(const CellStyle& style) {
    lxw_format*& format = formats_[style];
    if (format != nullptr) return format;
    format = checked(workbook_add_format(book_.get()));
    if (style.bold()) format_set_bold(format);
    if (const auto color = style.color()) format_set_font_color(format, *color);
    if (style.role == CellStyle::Role::header) format_set_bg_color(format, header_background);
    format_set_align(format, style.right ? LXW_ALIGN_RIGHT : LXW_ALIGN_LEFT);
    if (!style.right) format_set_indent(format, 1);
    if (style.decimals >= 0) format_set_num_format(format, number_format(style).c_str());
    return format;
  }

  lxw_chart* draw(const SheetChart& placed, const char* sheet) {
    constexpr std::uint8_t types[] = {LXW_CHART_LINE, LXW_CHART_BAR, LXW_CHART_AREA_STACKED};
    const Chart& chart = *placed.chart;
    lxw_chart* drawn =
        checked(workbook_add_chart(book_.get(), types[static_cast<std::size_t>(chart.kind)]));
    for (std::size_t i = 0; i < placed.values.size(); ++i) {
      lxw_chart_series* series = checked(chart_add_series(drawn, nullptr, nullptr));
      const auto tie = [&](const auto& set, const CellRange& range) {
        set(series, sheet, row_of(range.first), column_of(range.first), row_of(range.last),
            column_of(range.last));
      };
      tie(chart_series_set_categories, placed.labels);
      tie(chart_series_set_values, placed.values[i]);
      chart_series_set_name_range(series, sheet, row_of(placed.names[i]),
                                  column_of(placed.names[i]));
      style_series(series, chart, i);
    }
    chart_title_set_name(drawn, title_text(chart.title).c_str());
    lxw_chart_font font{};
    font.size = 13;
    chart_title_set_name_font(drawn, &font);
    constexpr std::uint8_t places[] = {LXW_CHART_LEGEND_NONE, LXW_CHART_LEGEND_BOTTOM,
                                       LXW_CHART_LEGEND_RIGHT};
    chart_legend_set_position(drawn, places[static_cast<std::size_t>(placed.legend())]);
    style_axes(drawn, placed);
    return drawn;
  }

  std::unique_ptr<lxw_workbook, void (*)(lxw_workbook*)> book_;
  std::map<CellStyle, lxw_format*> formats_;
};

}  // namespace

std::string draw_xlsx(const Document& document) {
  // The library writes only to a path. This one is in memory, so nothing is ever left behind.
  const Descriptor memory(memfd_create("workbook", MFD_CLOEXEC));
  if (!memory) throw_system_error("cannot make the XLSX workbook");
  const std::string path = fmt::format("/proc/self/fd/{}", memory.get());
  Workbook workbook(path);
  for (const Sheet& sheet : lay_out(document)) workbook.add(sheet);
  workbook.close();
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf())) {
    throw_system_error("cannot read back the XLSX workbook");
  }
  return bytes.str();
}

}  // namespace pgconc::report
