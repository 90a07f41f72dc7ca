#include <utility>

#include "../model/value_formats.hpp"
#include "pgconc/report/printable.hpp"
#include "terminal.hpp"

namespace pgconc::report {
namespace {

constexpr std::size_t wide_gap = 3;
constexpr std::size_t narrow_gap = 2;
constexpr std::size_t shortest_cut = 12;

/// A column as text, its header first.
struct Strip {
  const Column* column;
  Strings texts;
  std::vector<Tone> tones;
  std::size_t width = 0;
};
using Strips = std::vector<Strip>;

/// Pads margins to one width, so that means end in one place and "±" is under "±".
void align_margins(Strings& texts, std::string_view sign) {
  for (std::string& text : texts) text = replace_all(text, plus_minus, sign);
  const auto margin_width = [&](const std::string& text) {
    const std::size_t at = text.find(sign);
    return at == std::string::npos ? 0 : character_count(std::string_view(text).substr(at));
  };
  std::size_t widest = 0;
  for (const std::string& text : texts) widest = std::max(widest, margin_width(text));
  for (auto text = texts.begin() + 1; text != texts.end(); ++text) {
    const std::size_t own = margin_width(*text);
    if (own > 0) {
      text->insert(text->find(sign) + sign.size(), widest - own, ' ');
    } else if (text->find_first_of("0123456789") != std::string::npos) {
      text->append(widest, ' ');
    }
  }
}

Strip strip_of(const Table& table, std::size_t index, std::string_view sign) {
  const Column& column = table.columns[index];
  Strip strip{&column, {printable_line(column.header)}, {Tone::muted}};
  for (const std::vector<Field>& row : table.rows) {
    strip.texts.push_back(index < row.size() ? printable_line(row[index].text) : "");
    strip.tones.push_back(index < row.size() ? row[index].tone : Tone::plain);
  }
  if (column.numeric) align_margins(strip.texts, sign);
  for (const std::string& text : strip.texts) {
    strip.width = std::max(strip.width, character_count(text));
  }
  return strip;
}

std::size_t width_of(const Strips& strips, std::size_t gap) {
  std::size_t width = 0;
  for (const Strip& strip : strips) width += strip.width + gap;
  return width - std::min(width, gap);
}

/// Cuts out the middle, since names that are alike tend to differ at their ends.
void cut(Strip& strip, std::size_t width) {
  if (strip.column->numeric || strip.width <= width) return;
  strip.width = width;
  for (std::string& text : strip.texts) {
    if (character_count(text) <= width) continue;
    const std::size_t tail = width / 3;
    std::size_t start = text.size() - tail;
    // A tail that is not valid UTF-8 starts within a character.
    while (valid_utf8_prefix(text.substr(start)) == 0 && start < text.size()) ++start;
    text = one_line(text, width - tail) + text.substr(start);
  }
}

/// Drops optional columns from the left, but only if that is enough to save a split.
void drop_optional(Strips& strips, std::size_t width) {
  Strips kept = strips;
  for (auto strip = kept.begin(); strip != kept.end() && width_of(kept, narrow_gap) > width;) {
    strip = strip->column->optional ? kept.erase(strip) : strip + 1;
  }
  if (width_of(kept, narrow_gap) <= width) strips = std::move(kept);
}

/// References to notes can be left out, since the notes name their rows.
bool holds_references(const Strip& strip) {
  return strip.column->optional && strip.column->header.empty();
}

/// For a table that is only a little too wide, gives up what matters least: the references to
/// notes, the ends of long remarks, and the second space of a gap.
std::optional<Strips> squeezed(Strips strips, std::size_t labels, std::size_t width) {
  if (holds_references(strips.back())) strips.pop_back();
  for (std::size_t i = labels; i < strips.size(); ++i) {
    const std::size_t excess = width_of(strips, 1) - std::min(width, width_of(strips, 1));
    if (excess + shortest_cut <= strips[i].width) cut(strips[i], strips[i].width - excess);
  }
  return width_of(strips, 1) <= width ? std::optional(std::move(strips)) : std::nullopt;
}

/// Cuts text so that the labels leave room for any one other column.
void cut_to_fit(Strips& strips, std::size_t labels, std::size_t width) {
  for (std::size_t limit = width / 2; limit >= shortest_cut; --limit) {
    std::size_t label_width = 0;
    std::size_t widest_other = 0;
    for (std::size_t i = 0; i < strips.size(); ++i) {
      const std::size_t own = strips[i].width;
      const std::size_t after = strips[i].column->numeric ? own : std::min(own, limit);
      if (i < labels) label_width += after + narrow_gap;
      if (i >= labels) widest_other = std::max(widest_other, after);
    }
    if (label_width + widest_other > width && limit > shortest_cut) continue;
    for (Strip& strip : strips) cut(strip, limit);
    return;
  }
}

std::string draw_strips(const Strips& strips, const Terminal& terminal) {
  std::size_t gap = width_of(strips, wide_gap) <= terminal.width ? wide_gap : narrow_gap;
  if (width_of(strips, gap) > terminal.width && width_of(strips, 1) <= terminal.width) gap = 1;
  std::string text;
  for (std::size_t row = 0; row < strips.front().texts.size(); ++row) {
    std::size_t owed = 0;  // spaces are written only before text, so that none ends a line
    for (const Strip& strip : strips) {
      const std::string& field = strip.texts[row];
      const std::string_view shown = trim(field);
      const std::size_t before = strip.column->numeric ? strip.width - character_count(field) : 0;
      owed += before;
      if (!shown.empty()) {
        text.append(std::exchange(owed, 0), ' ') += painted(shown, strip.tones[row], terminal);
      }
      owed += strip.width - before - character_count(shown) + gap;
    }
    text += '\n';
  }
  return text;
}

}  // namespace

std::string draw_terminal_table(const Table& table, const Terminal& terminal) {
  if (table.columns.empty()) return {};
  const std::size_t labels = std::min(table.label_columns, table.columns.size());
  Strips strips;
  for (const std::string_view sign : {plus_minus, trim(plus_minus)}) {
    strips.clear();
    for (std::size_t i = 0; i < table.columns.size(); ++i)
      strips.push_back(strip_of(table, i, sign));
    // A terminal of the usual width loses no figure; a narrower one is better off with fewer.
    if (width_of(strips, narrow_gap) > terminal.width && terminal.width >= Terminal().width) {
      if (sign == plus_minus) continue;
      if (const std::optional<Strips> whole = squeezed(strips, labels, terminal.width))
        return draw_strips(*whole, terminal);
    }
    drop_optional(strips, terminal.width);
    if (width_of(strips, narrow_gap) <= terminal.width) break;
  }
  if (width_of(strips, narrow_gap) > terminal.width) {
    cut_to_fit(strips, labels, terminal.width);
    drop_optional(strips, terminal.width);
  }

  Strings pieces;
  Strips piece;
  for (Strip& strip : strips) {
    const bool overflows = width_of(piece, narrow_gap) + narrow_gap + strip.width > terminal.width;
    if (overflows && holds_references(strip)) continue;
    if (overflows && piece.size() > labels) {
      pieces.push_back(draw_strips(piece, terminal));
      piece.resize(labels);
    }
    piece.push_back(std::move(strip));
  }
  pieces.push_back(draw_strips(piece, terminal));
  return join(pieces, "\n");
}

}  // namespace pgconc::report
