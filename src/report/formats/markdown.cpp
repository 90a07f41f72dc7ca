#include <fmt/core.h>

#include "formats.hpp"
#include "pgconc/base/collect.hpp"
#include "pgconc/base/scan.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

bool is_word_character(char byte) {
  return is_digit(byte) || is_letter(byte);
}

std::string escaped(std::string_view raw) {
  const std::string text = printable_line(raw);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    // Within a word an underscore marks nothing, and task names stay readable as source.
    const bool within_word =
        at > 0 && is_word_character(text[at - 1]) && is_word_character(text[at + 1]);
    const bool opens_link = byte == '(' && at > 0 && text[at - 1] == ']';
    const bool opens_block = at == 0 && text.size() > 1 && contains(std::string_view("#+-"), byte);
    if (contains(std::string_view("\\`*<>|~&$"), byte) || (byte == '_' && !within_word) ||
        opens_link || opens_block) {
      result += '\\';
    }
    result += byte;
  }
  return result;
}

std::string toned(std::string_view raw, Tone tone) {
  const std::string text = escaped(raw);
  return tone == Tone::bad && !text.empty() ? fmt::format("**{}**", text) : text;
}

/// Longer than any run of backticks in `code`, which could otherwise close it.
std::string fenced(std::string_view code) {
  std::string fence = "```";
  while (code.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}\n{1}\n{0}\n", fence, trim(code));
}

template <typename Items, typename Words>
std::string table_line(const Items& items, const Words& words) {
  return fmt::format("| {} |\n", join(mapped(items, words), " | "));
}

std::string draw(const Table& table) {
  std::string text = table.title.empty() ? "" : fmt::format("### {}\n\n", escaped(table.title));
  text += table_line(table.columns, [](const Column& column) { return escaped(column.header); });
  text += table_line(table.columns, [](auto& column) { return column.numeric ? "--:" : "---"; });
  for (const std::vector<Field>& row : table.rows)
    text += table_line(row, [](const Field& field) { return toned(field.text, field.tone); });
  return text;
}

std::string draw(const Note& note) {
  const std::string text = note.label == "*" ? "* " + toned(note.text, note.tone)
                                             : toned(note.label + " " + note.text, note.tone);
  if (note.command.empty()) return text + "\n";
  return fmt::format("{} Try:\n\n{}", text, fenced(printable_line(note.command)));
}

std::string draw(const Listing& listing) {
  const std::string code = fenced(printable(listing.text));
  return listing.title.empty() ? code : fmt::format("### {}\n\n{}", escaped(listing.title), code);
}

std::string draw(const Chart& /*chart*/) {
  return {};
}

}  // namespace

std::string draw_markdown(const Document& document) {
  Strings paragraphs;
  if (!document.title.empty()) paragraphs.push_back(fmt::format("# {}\n", escaped(document.title)));
  const auto add_all = [&](Section::Place place) {
    for (const Section& section : document.sections) {
      if (section.place != place || section.blocks.empty()) continue;
      if (!section.title.empty() && place != Section::Place::lead)
        paragraphs.push_back(fmt::format("## {}\n", escaped(section.title)));
      for (const Block& block : section.blocks)
        paragraphs.push_back(std::visit([](const auto& held) { return draw(held); }, block));
    }
  };
  add_all(Section::Place::lead);
  std::string& header = paragraphs.emplace_back();
  for (const HeaderLine& entry : document.header) {
    header += fmt::format("- **{}** {}\n", escaped(entry.name), escaped(entry.value));
  }
  add_all(Section::Place::ordinary);
  const std::size_t fold = paragraphs.size();
  add_all(Section::Place::folded);
  if (paragraphs.size() > fold) {
    paragraphs[fold].insert(0, "<details><summary>Details</summary>\n\n");
    paragraphs.emplace_back("</details>\n");
  }
  return join_given(paragraphs, "\n");
}

}  // namespace pgconc::report
