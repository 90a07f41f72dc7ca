#include "odf.hpp"

#include <fmt/core.h>

namespace pgconc::report::odf {
namespace {

std::string cell_name(const Position& position) {
  std::string letters;
  for (std::size_t rest = position.column + 1; rest > 0; rest = (rest - 1) / 26) {
    letters.insert(letters.begin(), static_cast<char>('A' + (rest - 1) % 26));
  }
  return fmt::format("${}${}", letters, position.row + 1);
}

}  // namespace

void set(Node node, Attributes attributes) {
  for (const auto& [name, value] : attributes) node.append_attribute(name) = value.c_str();
}

Node add(Node parent, const char* name, Attributes attributes) {
  const Node node = parent.append_child(name);
  set(node, attributes);
  return node;
}

void add_paragraph(Node parent, const std::string& text) {
  parent.append_child("text:p").text() = text.c_str();
}

Node add_root(pugi::xml_document& document, const char* name) {
  const auto oasis = [](std::string_view part) {
    return fmt::format("urn:oasis:names:tc:opendocument:xmlns:{}:1.0", part);
  };
  return add(document, name,
             {{"xmlns:office", oasis("office")},
              {"xmlns:style", oasis("style")},
              {"xmlns:text", oasis("text")},
              {"xmlns:table", oasis("table")},
              {"xmlns:draw", oasis("drawing")},
              {"xmlns:chart", oasis("chart")},
              {"xmlns:config", oasis("config")},
              {"xmlns:number", oasis("datastyle")},
              {"xmlns:fo", oasis("xsl-fo-compatible")},
              {"xmlns:svg", oasis("svg-compatible")},
              {"xmlns:xlink", "http://www.w3.org/1999/xlink"},
              {"xmlns:ooo", "http://openoffice.org/2004/office"},
              {"office:version", version}});
}

Node add_style(Node styles, const std::string& name, const char* family) {
  return add(styles, "style:style", {{"style:name", name}, {"style:family", family}});
}

std::string serialize(const pugi::xml_document& document) {
  struct Writer : pugi::xml_writer {
    void write(const void* data, std::size_t size) override {
      text.append(static_cast<const char*>(data), size);
    }
    std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  } writer;
  document.save(writer, "", pugi::format_raw | pugi::format_no_declaration, pugi::encoding_utf8);
  return std::move(writer.text);
}

std::string length(int pixels) {
  return fmt::format("{}pt", pixels * 0.75);
}

std::string color(std::uint32_t rgb) {
  return fmt::format("#{:06x}", rgb);
}

std::string address(const std::string& sheet, const CellRange& range) {
  return fmt::format("'{0}'.{1}:'{0}'.{2}", sheet, cell_name(range.first), cell_name(range.last));
}

}  // namespace pgconc::report::odf
