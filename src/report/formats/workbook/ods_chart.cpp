#include <fmt/core.h>

#include "../palette.hpp"
#include "odf.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report::odf {
namespace {

constexpr const char* dash_name = "dashed";

const char* truth(bool holds) {
  return holds ? "true" : "false";
}

class ChartWriter {
 public:
  ChartWriter(const Sheet& sheet, const SheetChart& placed)
      : sheet_(sheet), placed_(placed), chart_(*placed.chart) {}

  std::string write() {
    constexpr const char* classes[] = {"chart:line", "chart:bar", "chart:area"};
    const Node root = add_root(document_, "office:document-content");
    styles_ = add(root, "office:automatic-styles");
    // The link to ".." takes the data from the workbook.
    const Node chart = add(add(add(root, "office:body"), "office:chart"), "chart:chart",
                           {{"svg:width", length(placed_.width)},
                            {"svg:height", length(placed_.height)},
                            {"xlink:href", ".."},
                            {"xlink:type", "simple"},
                            {"chart:class", classes[static_cast<std::size_t>(chart_.kind)]}});
    add(style(chart), "style:graphic-properties",
        {{"draw:stroke", "solid"},
         {"draw:fill", "solid"},
         {"draw:fill-color", "#ffffff"},
         {"svg:stroke-color", color(grid_color)}});
    add_title(chart, chart_.title, "13pt", false);
    add_legend(chart);
    const Node plot = add(chart, "chart:plot-area");
    add(style(plot), "style:chart-properties",
        {{"chart:vertical", truth(is_bars())},
         {"chart:stacked", truth(chart_.kind == Chart::Kind::stacked_areas)},
         {"chart:treat-empty-cells", "leave-gap"}});
    add_label_axis(plot);
    add_value_axis(plot);
    for (std::size_t i = 0; i < placed_.values.size(); ++i) add_series(plot, i);
    add(style(add(plot, "chart:wall")), "style:graphic-properties",
        {{"draw:stroke", "none"}, {"draw:fill", "none"}});
    return serialize(document_);
  }

 private:
  bool is_bars() const { return chart_.kind == Chart::Kind::bars; }

  /// Gives `node` a style of its own, to be filled in.
  Node style(Node node) {
    const std::string name = fmt::format("style{}", ++style_count_);
    set(node, {{"chart:style-name", name}});
    return add_style(styles_, name, "chart");
  }

  void add_title(Node parent, std::string_view text, const char* size, bool upright) {
    if (text.empty()) return;
    const Node title = add(parent, "chart:title");
    const Node own = style(title);
    add(own, "style:chart-properties", {{"style:rotation-angle", upright ? "90" : "0"}});
    add(own, "style:text-properties", {{"fo:font-size", size}, {"fo:font-weight", "bold"}});
    add_paragraph(title, printable_line(text));
  }

  void add_legend(Node chart) {
    if (placed_.legend() == SheetChart::Legend::none) return;
    const char* place = placed_.legend() == SheetChart::Legend::below ? "bottom" : "end";
    const Node own = style(add(chart, "chart:legend", {{"chart:legend-position", place}}));
    add(own, "style:graphic-properties", {{"draw:stroke", "none"}, {"draw:fill", "none"}});
    add(own, "style:text-properties", {{"fo:font-size", "9pt"}});
  }

  /// Gives the axis's properties.
  Node style_axis(Node axis) {
    const Node own = style(axis);
    const Node properties = add(own, "style:chart-properties", {{"chart:display-label", "true"}});
    add(own, "style:graphic-properties", {{"svg:stroke-color", "#888888"}});
    add(own, "style:text-properties", {{"fo:font-size", "9pt"}});
    return properties;
  }

  void add_label_axis(Node plot) {
    const Node axis =
        add(plot, "chart:axis", {{"chart:dimension", "x"}, {"chart:name", "primary-x"}});
    // Bars go in the order of the table's rows.
    set(style_axis(axis), {{"chart:reverse-direction", truth(is_bars())},
                           {"chart:axis-position", chart_.log_y ? "start" : "0"}});
    add_title(axis, chart_.x_title, "10pt", is_bars());
    add(axis, "chart:categories",
        {{"table:cell-range-address", address(sheet_.name, placed_.labels)}});
  }

  void add_value_axis(Node plot) {
    const Node axis =
        add(plot, "chart:axis", {{"chart:dimension", "y"}, {"chart:name", "primary-y"}});
    const Node properties = style_axis(axis);
    set(properties, {{"chart:logarithmic", truth(chart_.log_y)},
                     {"chart:link-data-style-to-source", "false"},
                     {"chart:axis-position", is_bars() ? "end" : "start"}});
    if (placed_.starts_at_zero()) set(properties, {{"chart:minimum", "0"}});
    add_title(axis, placed_.value_title(), "10pt", !is_bars());
    const Node grid = add(axis, "chart:grid", {{"chart:class", "major"}});
    add(style(grid), "style:graphic-properties", {{"svg:stroke-color", color(grid_color)}});
  }

  void add_series(Node plot, std::size_t index) {
    constexpr const char* symbols[] = {"circle", "square", "arrow-up", "diamond", "x", "plus"};
    const Position name = placed_.names[index];
    const Node series =
        add(plot, "chart:series",
            {{"chart:values-cell-range-address", address(sheet_.name, placed_.values[index])},
             {"chart:label-cell-address", address(sheet_.name, {name, name})}});
    const SeriesStyle look = series_style(index);
    const bool is_line = chart_.kind == Chart::Kind::lines;
    const Node own = style(series);
    if (is_line && chart_.labels.size() <= most_markers) {
      add(own, "style:chart-properties",
          {{"chart:symbol-type", "named-symbol"},
           {"chart:symbol-name", symbols[static_cast<std::size_t>(look.marker)]},
           {"chart:symbol-width", "7pt"},
           {"chart:symbol-height", "7pt"}});
    }
    const Node graphic = add(own, "style:graphic-properties",
                             {{"draw:stroke", !is_line      ? "none"
                                              : look.dashed ? "dash"
                                                            : "solid"},
                              {"svg:stroke-width", "1.5pt"},
                              {"svg:stroke-color", color(look.color)},
                              {"draw:fill-color", color(look.color)}});
    if (is_line && look.dashed) set(graphic, {{"draw:stroke-dash", dash_name}});
  }

  const Sheet& sheet_;
  const SheetChart& placed_;
  const Chart& chart_;
  pugi::xml_document document_;
  Node styles_;
  int style_count_ = 0;
};

}  // namespace

std::string chart_content(const Sheet& sheet, const SheetChart& placed) {
  return ChartWriter(sheet, placed).write();
}

std::string chart_styles() {
  pugi::xml_document document;
  add(add(add_root(document, "office:document-styles"), "office:styles"), "draw:stroke-dash",
      {{"draw:name", dash_name},
       {"draw:style", "rect"},
       {"draw:dots1", "1"},
       {"draw:dots1-length", "6pt"},
       {"draw:distance", "3pt"}});
  return serialize(document);
}

}  // namespace pgconc::report::odf
