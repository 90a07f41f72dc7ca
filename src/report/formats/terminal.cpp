#include <fmt/core.h>

#include "formats.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

constexpr std::size_t longest_hanging_label = 10;

std::string styled(std::string_view text, std::string_view code, const Terminal& terminal) {
  if (!terminal.color || code.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", code, text);
}

/// Breaks a command before its options, as a shell would join it again.
Strings continued(const std::string& command, std::size_t width) {
  if (character_count(command) <= width) return {command};
  Strings options{""};
  bool quoted = false;
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (!quoted && command.compare(i, 2, " -") == 0) options.emplace_back();
    if (!quoted && command[i] == '\\') {
      options.back() += command.substr(i++, 2);
      continue;
    }
    if (command[i] == '\'') quoted = !quoted;
    options.back() += command[i];
  }
  Strings lines{options.front()};
  for (auto option = options.begin() + 1; option != options.end(); ++option) {
    if (character_count(lines.back() + *option) + 2 > width) {
      lines.back() += " \\";
      lines.emplace_back("    ");
    }
    lines.back() += *option;
  }
  return lines;
}

class Screen {
 public:
  explicit Screen(const Terminal& terminal) : terminal_(terminal) {}

  std::string finish() { return std::move(text_); }

  void new_paragraph() {
    if (!text_.empty() && !ends_with(text_, "\n\n")) text_ += '\n';
    in_notes_ = false;
    note_indent_ = 0;
  }

  void heading(std::string_view title) {
    if (title.empty()) return;
    for (const std::string& line : wrap(title, terminal_.width)) {
      text_ += emboldened(line, terminal_) + '\n';
    }
  }

  void draw(const std::vector<HeaderLine>& header) {
    std::size_t indent = 0;
    for (const HeaderLine& entry : header)
      indent = std::max(indent, character_count(entry.name) + 2);
    for (const HeaderLine& entry : header) {
      hang(printable_line(entry.name), indent, wrap(entry.value, room(indent)), Tone::plain);
    }
  }

  void draw(const Table& table) {
    new_paragraph();
    heading(table.title);
    text_ += draw_terminal_table(table, terminal_);
  }

  void draw(const Note& note) {
    if (!in_notes_) new_paragraph();
    in_notes_ = true;
    // A long label would leave the text little room beside it.
    if (character_count(note.label) > longest_hanging_label)
      return draw(Note{"", note.label + " " + note.text, note.tone, note.command, note.style});
    const std::string label = note.style == Note::Style::sequel ? "" : printable_line(note.label);
    if (note.style != Note::Style::sequel)
      note_indent_ = label.empty() ? 0 : character_count(label) + 1;
    const std::size_t indent = note_indent_;
    Strings lines = wrap(note.text, room(indent));
    if (!note.command.empty()) {
      const std::string advice = "Try: " + printable_line(note.command);
      if (character_count(lines.back() + advice) + 2 <= room(indent)) {
        lines.back() += "  " + advice;
      } else {
        for (std::string& line : continued(advice, room(indent))) lines.push_back(std::move(line));
      }
    }
    const bool stands_out = note.style == Note::Style::conclusion && note.tone == Tone::plain;
    for (std::string& line : lines) line = stands_out ? emboldened(line, terminal_) : line;
    hang(label, indent, lines, note.tone);
  }

  void draw(const Listing& listing) {
    new_paragraph();
    heading(listing.title);
    text_ += printable(listing.text);
    if (!ends_with(text_, "\n")) text_ += '\n';
  }

  void draw(const Chart& /*chart*/) {}

 private:
  std::size_t room(std::size_t indent) const {
    return terminal_.width - std::min(indent, terminal_.width);
  }

  /// Indents `lines`, with `label` in the first one's margin.
  void hang(std::string label, std::size_t indent, const Strings& lines, Tone tone) {
    for (const std::string& line : lines) {
      label.append(indent - character_count(label), ' ');
      text_ += painted(label + line, tone, terminal_) + '\n';
      label.clear();
    }
  }

  const Terminal& terminal_;
  std::string text_;
  bool in_notes_ = false;
  std::size_t note_indent_ = 0;
};

}  // namespace

std::string painted(std::string_view text, Tone tone, const Terminal& terminal) {
  constexpr std::string_view codes[] = {"", "32", "1;31", "2"};
  return styled(text, codes[static_cast<std::size_t>(tone)], terminal);
}

std::string emboldened(std::string_view text, const Terminal& terminal) {
  return styled(text, "1", terminal);
}

std::string draw_terminal(const Document& document, const Terminal& terminal) {
  Screen screen(terminal);
  screen.heading(document.title);
  screen.draw(document.header);
  for (const Section& section : document.sections) {
    if (all_of(section.blocks, [](auto& block) { return std::holds_alternative<Chart>(block); }))
      continue;
    screen.new_paragraph();
    if (section.place != Section::Place::lead) screen.heading(section.title);
    for (const Block& block : section.blocks) {
      std::visit([&](const auto& held) { screen.draw(held); }, block);
    }
  }
  return screen.finish();
}

}  // namespace pgconc::report
