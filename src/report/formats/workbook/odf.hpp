#pragma once

#include <initializer_list>
#include <pugixml.hpp>
#include <string>

#include "sheet.hpp"

/// The XML of OpenDocument files.
namespace pgconc::report::odf {

using Node = pugi::xml_node;
using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

inline constexpr const char* version = "1.2";

void set(Node node, Attributes attributes);
Node add(Node parent, const char* name, Attributes attributes = {});
void add_paragraph(Node parent, const std::string& text);

/// Adds the root element, with every namespace that these files use.
Node add_root(pugi::xml_document& document, const char* name);

/// Adds a style to `styles`, and gives its element.
Node add_style(Node styles, const std::string& name, const char* family);

std::string serialize(const pugi::xml_document& document);

std::string length(int pixels);
std::string color(std::uint32_t rgb);

/// "'Runs'.$A$2:'Runs'.$A$9"
std::string address(const std::string& sheet, const CellRange& range);

/// The files of a chart, which is a document of its own within the workbook.
std::string chart_content(const Sheet& sheet, const SheetChart& placed);
std::string chart_styles();

}  // namespace pgconc::report::odf
