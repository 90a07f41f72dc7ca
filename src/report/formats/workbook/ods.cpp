#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "../formats.hpp"
#include "odf.hpp"
#include "pgconc/base/text.hpp"
#include "zip.hpp"

namespace pgconc::report {
namespace {

using odf::add;
using odf::add_root;
using odf::add_style;
using odf::length;
using odf::Node;

constexpr const char* spreadsheet_type = "application/vnd.oasis.opendocument.spreadsheet";
constexpr const char* chart_type = "application/vnd.oasis.opendocument.chart";

std::string chart_folder(std::size_t index) {
  return fmt::format("Object {}", index + 1);
}

/// Zero stands for whatever fits the sheet on one upright page.
int scale_of(const Sheet& sheet) {
  return sheet.is_one_page ? 0 : sheet.print_scale;
}

std::string page_name(int scale) {
  return fmt::format("page{}", scale);
}

/// Writes content.xml, and the charts that it embeds.
class Content {
 public:
  Content() {
    const Node root = add_root(document_, "office:document-content");
    styles_ = add(root, "office:automatic-styles");
    spreadsheet_ = add(add(root, "office:body"), "office:spreadsheet");
    add(add_style(styles_, "frame", "graphic"), "style:graphic-properties",
        {{"draw:stroke", "none"}, {"draw:fill", "none"}});
    for (const char* before : {"auto", "page"}) {
      add(add_style(styles_, std::string("row-") + before, "table-row"),
          "style:table-row-properties",
          {{"style:row-height", length(row_height)},
           {"style:use-optimal-row-height", "false"},
           {"fo:break-before", before}});
    }
  }

  void add_sheet(const Sheet& sheet) {
    const Node table =
        add(spreadsheet_, "table:table",
            {{"table:name", sheet.name}, {"table:style-name", sheet_style(scale_of(sheet))}});
    if (!sheet.charts.empty()) {
      const Node shapes = add(table, "table:shapes");
      for (const SheetChart& placed : sheet.charts) add_chart(shapes, sheet, placed);
    }
    for (const int width : sheet.column_widths) {
      add(table, "table:table-column", {{"table:style-name", column_style(width)}});
    }
    for (std::size_t at = 0; at < sheet.rows.size(); ++at) {
      const std::vector<SheetCell>& cells = sheet.rows[at];
      const Node parent =
          at + 1 == sheet.frozen.row ? add(table, "table:table-header-rows") : table;
      const bool starts_page =
          std::binary_search(sheet.page_breaks.begin(), sheet.page_breaks.end(), at);
      const Node row = add(parent, "table:table-row",
                           {{"table:style-name", starts_page ? "row-page" : "row-auto"}});
      for (const SheetCell& cell : cells) add_cell(row, cell);
      if (cells.empty()) add(row, "table:table-cell");
    }
  }

  std::string text() const { return odf::serialize(document_); }
  const Strings& charts() const { return charts_; }

 private:
  void add_cell(Node row, const SheetCell& cell) {
    const Node node = add(row, "table:table-cell", {{"table:style-name", cell_style(cell.style)}});
    if (cell.text.empty()) return;
    odf::set(node, {{"office:value-type", cell.number ? "float" : "string"}});
    if (cell.number) odf::set(node, {{"office:value", fmt::format("{}", *cell.number)}});
    odf::add_paragraph(node, cell.text);
  }

  void add_chart(Node shapes, const Sheet& sheet, const SheetChart& placed) {
    const int left = std::accumulate(
        sheet.column_widths.begin(),
        sheet.column_widths.begin() + static_cast<std::ptrdiff_t>(placed.corner.column), 0);
    const Node frame = add(shapes, "draw:frame",
                           {{"draw:style-name", "frame"},
                            {"svg:x", length(left)},
                            {"svg:y", length(static_cast<int>(placed.corner.row) * row_height)},
                            {"svg:width", length(placed.width)},
                            {"svg:height", length(placed.height)}});
    Strings ranges = {odf::address(sheet.name, placed.labels)};
    for (std::size_t i = 0; i < placed.values.size(); ++i) {
      ranges.push_back(odf::address(sheet.name, {placed.names[i], placed.names[i]}));
      ranges.push_back(odf::address(sheet.name, placed.values[i]));
    }
    add(frame, "draw:object",
        {{"draw:notify-on-update-of-ranges", join(ranges, " ")},
         {"xlink:href", "./" + chart_folder(charts_.size())},
         {"xlink:type", "simple"},
         {"xlink:show", "embed"},
         {"xlink:actuate", "onLoad"}});
    charts_.push_back(odf::chart_content(sheet, placed));
  }

  std::string sheet_style(int scale) {
    std::string name = fmt::format("sheet{}", scale);
    if (scales_.insert(scale).second) {
      odf::set(add_style(styles_, name, "table"), {{"style:master-page-name", page_name(scale)}});
    }
    return name;
  }

  std::string column_style(int width) {
    std::string name = fmt::format("column{}", width);
    if (widths_.insert(width).second) {
      add(add_style(styles_, name, "table-column"), "style:table-column-properties",
          {{"style:column-width", length(width)}});
    }
    return name;
  }

  void add_number_style(const std::string& name, const CellStyle& style) {
    const Node format = add(styles_, "number:number-style", {{"style:name", name}});
    if (!style.prefix.empty()) add(format, "number:text").text() = style.prefix.c_str();
    add(format, "number:number",
        {{"number:decimal-places", std::to_string(style.decimals)},
         {"number:min-integer-digits", "1"},
         {"number:grouping", "true"}});
    if (!style.suffix.empty()) add(format, "number:text").text() = style.suffix.c_str();
  }

  const std::string& cell_style(const CellStyle& style) {
    std::string& name = cell_styles_[style];
    if (!name.empty()) return name;
    name = fmt::format("cell{}", cell_styles_.size());
    if (style.decimals >= 0) add_number_style(name + "number", style);
    const Node node = add_style(styles_, name, "table-cell");
    if (style.decimals >= 0) odf::set(node, {{"style:data-style-name", name + "number"}});
    const bool is_header = style.role == CellStyle::Role::header;
    add(node, "style:table-cell-properties",
        {{"fo:background-color", is_header ? odf::color(header_background) : "transparent"},
         {"style:text-align-source", "fix"}});
    add(node, "style:paragraph-properties",
        {{"fo:text-align", style.right ? "end" : "start"},
         {"fo:margin-left", length(style.right ? 0 : 8)}});
    const Node text =
        add(node, "style:text-properties", {{"fo:font-weight", style.bold() ? "bold" : "normal"}});
    if (const auto color = style.color()) odf::set(text, {{"fo:color", odf::color(*color)}});
    return name;
  }

  pugi::xml_document document_;
  Node styles_;
  Node spreadsheet_;
  std::set<int> scales_;
  std::set<int> widths_;
  std::map<CellStyle, std::string> cell_styles_;
  Strings charts_;
};

std::string page_styles(const std::vector<Sheet>& sheets) {
  pugi::xml_document document;
  const Node root = add_root(document, "office:document-styles");
  const Node layouts = add(root, "office:automatic-styles");
  const Node masters = add(root, "office:master-styles");
  std::set<int> scales;
  for (const Sheet& sheet : sheets) scales.insert(scale_of(sheet));
  for (const int scale : scales) {
    add(add(layouts, "style:page-layout", {{"style:name", page_name(scale)}}),
        "style:page-layout-properties",
        {{"fo:page-width", scale == 0 ? "210mm" : "297mm"},
         {"fo:page-height", scale == 0 ? "297mm" : "210mm"},
         {"fo:margin", "15mm"},
         {"style:print-orientation", scale == 0 ? "portrait" : "landscape"},
         {scale == 0 ? "style:scale-to-pages" : "style:scale-to",
          scale == 0 ? "1" : fmt::format("{}%", scale)}});
    add(masters, "style:master-page",
        {{"style:name", page_name(scale)}, {"style:page-layout-name", page_name(scale)}});
  }
  return odf::serialize(document);
}

/// Frozen headers are no part of the standard; these are LibreOffice's settings for them.
std::string view_settings(const std::vector<Sheet>& sheets) {
  pugi::xml_document document;
  Node node = add(add_root(document, "office:document-settings"), "office:settings");
  node = add(node, "config:config-item-set", {{"config:name", "ooo:view-settings"}});
  node = add(node, "config:config-item-map-indexed", {{"config:name", "Views"}});
  node = add(node, "config:config-item-map-entry");
  add(node, "config:config-item", {{"config:name", "ViewId"}, {"config:type", "string"}}).text() =
      "view1";
  const Node tables = add(node, "config:config-item-map-named", {{"config:name", "Tables"}});
  for (const Sheet& sheet : sheets) {
    if (sheet.frozen.row == 0) continue;
    const Node entry = add(tables, "config:config-item-map-entry", {{"config:name", sheet.name}});
    const auto set = [&](const char* name, const char* type, std::size_t value) {
      add(entry, "config:config-item", {{"config:name", name}, {"config:type", type}}).text() =
          value;
    };
    constexpr std::size_t frozen_mode = 2;
    constexpr std::size_t bottom_right_pane = 3;
    set("HorizontalSplitMode", "short", frozen_mode);
    set("VerticalSplitMode", "short", frozen_mode);
    set("HorizontalSplitPosition", "int", sheet.frozen.column);
    set("VerticalSplitPosition", "int", sheet.frozen.row);
    set("ActiveSplitRange", "short", bottom_right_pane);
    set("PositionRight", "int", sheet.frozen.column);
    set("PositionBottom", "int", sheet.frozen.row);
  }
  return odf::serialize(document);
}

std::string manifest(const std::vector<ZipEntry>& files, std::size_t charts) {
  pugi::xml_document document;
  const Node root = add(document, "manifest:manifest",
                        {{"xmlns:manifest", "urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"},
                         {"manifest:version", odf::version}});
  const auto list = [&](const std::string& path, const char* type) {
    const Node entry = add(root, "manifest:file-entry",
                           {{"manifest:full-path", path}, {"manifest:media-type", type}});
    if (ends_with(path, "/")) odf::set(entry, {{"manifest:version", odf::version}});
  };
  list("/", spreadsheet_type);
  for (std::size_t i = 0; i < charts; ++i) list(chart_folder(i) + "/", chart_type);
  for (const ZipEntry& file : files) {
    if (ends_with(file.name, ".xml")) list(file.name, "text/xml");
  }
  return odf::serialize(document);
}

}  // namespace

std::string draw_ods(const Document& document) {
  const std::vector<Sheet> sheets = lay_out(document);
  Content content;
  for (const Sheet& sheet : sheets) content.add_sheet(sheet);
  // Programs know the format by this entry, which must be the first, and uncompressed.
  std::vector<ZipEntry> files = {{"mimetype", spreadsheet_type, false}};
  files.push_back({"content.xml", content.text()});
  files.push_back({"styles.xml", page_styles(sheets)});
  files.push_back({"settings.xml", view_settings(sheets)});
  for (std::size_t i = 0; i < content.charts().size(); ++i) {
    files.push_back({chart_folder(i) + "/content.xml", content.charts()[i]});
    files.push_back({chart_folder(i) + "/styles.xml", odf::chart_styles()});
  }
  files.push_back({"META-INF/manifest.xml", manifest(files, content.charts().size())});
  return zip_archive(files);
}

}  // namespace pgconc::report
