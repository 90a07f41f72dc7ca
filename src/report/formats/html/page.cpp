#include <fmt/core.h>

#include "../formats.hpp"
#include "markup.hpp"
#include "pgconc/base/collect.hpp"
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

/// A browser would break a line after the dashes of an option.
std::string draw_command(const std::string& command) {
  Strings words = split(command, ' ');
  for (std::string& word : words) word = fmt::format("<span>{}</span>", escape_markup(word));
  return fmt::format("<code>{}</code>", join(words, " "));
}

std::string draw(const Note& note) {
  const char* const tag = note.style == Note::Style::conclusion ? "strong" : "span";
  std::string html = fmt::format("<p{}><{}>", class_of(note.tone), tag);
  if (!note.label.empty()) html += fmt::format("<b>{}</b> ", escape_markup(note.label));
  html += fmt::format("{}</{}>", escape_markup(note.text), tag);
  if (!note.command.empty())
    html += fmt::format(" <small>Try: {}</small>", draw_command(note.command));
  return html + "</p>\n";
}

std::string draw(const Listing& listing) {
  return fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n",
                     escape_markup(listing.title), escape_markup(listing.text));
}

std::string draw(const Chart& chart) {
  return draw_figure(chart, "");
}

bool is_card(const Block& block) {
  const auto* const note = std::get_if<Note>(&block);
  return note != nullptr && note->style == Note::Style::card;
}

/// Cards stand together, as do charts that one legend serves.
bool joins(const Block& block, const Block& before) {
  const auto* const chart = std::get_if<Chart>(&block);
  const auto* const other = std::get_if<Chart>(&before);
  if (chart == nullptr || other == nullptr) return is_card(block) && is_card(before);
  return !chart->starts_row &&
         mapped(chart->series, &Series::name) == mapped(other->series, &Series::name);
}

std::string draw(const std::vector<Block>& blocks) {
  std::string html;
  for (auto block = blocks.begin(); block != blocks.end();) {
    const auto start = block;
    const Block& first = *start;
    std::string group;
    do {
      group += std::visit([](const auto& held) { return draw(held); }, *block);
    } while (++block != blocks.end() && joins(*block, first));
    if (const auto* const chart = std::get_if<Chart>(&first)) {
      const std::string legend = draw_legend(*chart);
      html += fmt::format("<div class=\"charts\">\n{}</div>\n",
                          block == start + 1 ? draw_figure(*chart, legend) : legend + group);
    } else {
      html += is_card(first) ? fmt::format("<div class=\"cards\">\n{}</div>\n", group) : group;
    }
  }
  return html;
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
  std::string lead;
  std::string links;
  std::string sections;
  int number = 0;
  for (const Section& section : document.sections) {
    if (section.blocks.empty()) continue;
    if (section.place == Section::Place::lead) {
      lead += fmt::format("<section class=\"lead\">\n{}</section>\n", draw(section.blocks));
      continue;
    }
    const std::string name = escape_markup(section.title);
    std::string content = name.empty() ? "" : fmt::format("<h2>{}</h2>\n", name);
    content = section.place == Section::Place::folded
                  ? fmt::format("<details><summary>{}</summary>\n{}</details>\n", content,
                                draw(section.blocks))
                  : content + draw(section.blocks);
    sections += fmt::format("<section id=\"section-{}\">\n{}</section>\n", ++number, content);
    if (!name.empty()) links += fmt::format("<a href=\"#section-{}\">{}</a>\n", number, name);
  }
  return fmt::format(
      "{0}<title>{1}</title>\n<style>{2}</style>\n</head>\n<body>\n<main>\n<h1>{1}</h1>\n{3}"
      "<dl>\n{4}</dl>\n<nav>\n{5}</nav>\n{6}</main>\n</body>\n</html>\n",
      head, title, style_sheet(), lead, header, links, sections);
}

}  // namespace pgconc::report
