#include <fmt/core.h>

#include "../formats.hpp"
#include "markup.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

/// The policy makes sure that the page runs and fetches nothing, whatever text is in it.
constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
)";

std::string class_of(Tone tone, bool numeric = false) {
  constexpr std::string_view names[] = {"", "good", "bad", "muted"};
  const std::string classes =
      fmt::format("{} {}", numeric ? "number" : "", names[static_cast<std::size_t>(tone)]);
  return trim(classes).empty() ? "" : fmt::format(R"( class="{}")", trim(classes));
}

std::string heading(std::string_view title) {
  return title.empty() ? "" : fmt::format("<h3>{}</h3>\n", escape_markup(title));
}

std::string draw(const Table& table) {
  std::string html = heading(table.title) + R"(<div class="table" tabindex="0"><table><thead><tr>)";
  for (const Column& column : table.columns) {
    html += fmt::format(R"(<th scope="col"{}>{}</th>)", class_of(Tone::plain, column.numeric),
                        escape_markup(column.header));
  }
  html += "</tr></thead><tbody>\n";
  for (const std::vector<Field>& row : table.rows) {
    html += "<tr>";
    for (std::size_t i = 0; i < std::min(row.size(), table.columns.size()); ++i) {
      const bool is_long = character_count(row[i].text) > 40;
      html +=
          fmt::format(is_long ? R"(<td{}><div class="long">{}</div></td>)" : "<td{}>{}</td>",
                      class_of(row[i].tone, table.columns[i].numeric), escape_markup(row[i].text));
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string draw(const Note& note) {
  std::string html = fmt::format("<p{}>", class_of(note.tone));
  if (!note.label.empty()) html += fmt::format("<b>{}</b> ", escape_markup(note.label));
  html += escape_markup(note.text);
  if (!note.command.empty())
    html += fmt::format(" Try: <code>{}</code>", escape_markup(note.command));
  return html + "</p>\n";
}

std::string draw(const Listing& listing) {
  return fmt::format("<details open><summary>{}</summary><pre>{}</pre></details>\n",
                     escape_markup(listing.title), escape_markup(listing.text));
}

std::string draw(const Chart& chart) {
  return draw_figure(chart);
}

/// Charts that follow each other share a grid.
std::string draw(const std::vector<Block>& blocks) {
  std::string html;
  bool in_grid = false;
  for (const Block& block : blocks) {
    const auto* const chart = std::get_if<Chart>(&block);
    const bool is_chart = chart != nullptr;
    if (in_grid && is_chart && chart->starts_row) html += "</div>\n<div class=\"charts\">\n";
    if (is_chart != in_grid) html += is_chart ? "<div class=\"charts\">\n" : "</div>\n";
    in_grid = is_chart;
    html += std::visit([](const auto& held) { return draw(held); }, block);
  }
  return in_grid ? html + "</div>\n" : html;
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char byte : printable(text)) {
    if (contains(std::string_view("&<>\"'"), byte)) {
      escaped += fmt::format("&#{};", static_cast<int>(byte));
    } else {
      escaped += byte;
    }
  }
  return escaped;
}

std::string draw_html(const Document& document) {
  const std::string title = escape_markup(document.title.empty() ? "pgconc" : document.title);
  std::string header;
  for (const HeaderLine& entry : document.header) {
    header += fmt::format("<dt>{}</dt><dd>{}</dd>\n", escape_markup(entry.name),
                          escape_markup(entry.value));
  }
  std::string links;
  std::string sections;
  int number = 0;
  for (const Section& section : document.sections) {
    if (section.blocks.empty()) continue;
    sections += fmt::format("<section id=\"section-{}\">\n", ++number);
    if (!section.title.empty()) {
      const std::string name = escape_markup(section.title);
      links += fmt::format("<a href=\"#section-{}\">{}</a>\n", number, name);
      sections += fmt::format("<h2>{}</h2>\n", name);
    }
    sections += draw(section.blocks) + "</section>\n";
  }
  return fmt::format(
      "{0}<title>{1}</title>\n<style>{2}</style>\n</head>\n<body>\n<header>\n<h1>{1}</h1>\n"
      "<dl>\n{3}</dl>\n<nav>\n{4}</nav>\n</header>\n<main>\n{5}</main>\n</body>\n</html>\n",
      head, title, style_sheet(), header, links, sections);
}

}  // namespace pgconc::report
