#include <map>
#include <utility>

#include "../model/value_formats.hpp"
#include "formats.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

constexpr std::size_t wide_gap = 3;
constexpr std::size_t narrow_gap = 2;
constexpr std::size_t shortest_cut = 18;
constexpr std::size_t longest_whole_header = 9;

/// A column as text.
struct Strip {
  const Column* column;
  Strings header;  ///< one line or two
  std::vector<Field> fields;

  std::size_t width() const {
    std::size_t widest = 0;
    for (const std::string& line : header) widest = std::max(widest, character_count(line));
    for (const Field& field : fields) widest = std::max(widest, character_count(field.text));
    return widest;
  }
  /// References to notes can be left out, since the notes name their rows.
  bool holds_references() const { return column->optional && column->header.empty(); }
};
using Strips = std::vector<Strip>;

/// Pads margins to one width, so that means end in one place and "±" is under "±".
void align_margins(Strip& strip) {
  const auto margin_width = [](const std::string& text) {
    const std::size_t at = text.find(plus_minus);
    return at == std::string::npos ? 0 : character_count(std::string_view(text).substr(at));
  };
  std::size_t widest = 0;
  for (const Field& field : strip.fields) widest = std::max(widest, margin_width(field.text));
  for (Field& field : strip.fields) {
    if (field.text.find_first_of("0123456789") != std::string::npos)
      field.text.append(widest - margin_width(field.text), ' ');
  }
}

Strips strips_of(const Table& table) {
  Strips strips;
  for (const Column& column : table.columns) {
    Strip strip{&column, {printable_line(column.header)}};
    for (const std::vector<Field>& row : table.rows) {
      Field& field =
          strip.fields.emplace_back(strips.size() < row.size() ? row[strips.size()] : Field());
      field.text = printable_line(field.text);
    }
    if (column.numeric) align_margins(strip);
    strips.push_back(std::move(strip));
  }
  return strips;
}

std::size_t width_of(const Strips& strips, std::size_t gap) {
  std::size_t width = 0;
  for (const Strip& strip : strips) width += strip.width() + gap;
  return width - std::min(width, gap);
}

/// Each breaks at the space nearest to its middle, if that narrows its column.
void break_headers(Strips& strips) {
  for (Strip& strip : strips) {
    const std::string whole = strip.header.front();
    if (character_count(whole) <= longest_whole_header) continue;
    for (std::size_t at = whole.find(' '); at != std::string::npos; at = whole.find(' ', at + 1)) {
      Strip broken{strip.column, {whole.substr(0, at), whole.substr(at + 1)}, strip.fields};
      if (broken.width() < strip.width()) strip = std::move(broken);
    }
  }
}

/// "152±6%". Without `aligned`, each such field ends at the column's edge.
void close_up_margins(Strips& strips, bool aligned) {
  for (Strip& strip : strips) {
    if (!strip.column->numeric) continue;
    const auto has_margin = [](const Field& field) {
      return field.text.find(plus_minus) != std::string::npos;
    };
    if (aligned && none_of(strip.fields, has_margin)) continue;
    for (Field& field : strip.fields) {
      if (aligned && !has_margin(field) && ends_with(field.text, " ")) field.text.pop_back();
      field.text =
          replace_all(aligned ? field.text : trim(field.text), plus_minus, trim(plus_minus));
    }
  }
}

/// From the left, until the table fits.
template <typename Predicate>
void drop_optional(Strips& strips, std::size_t gap, std::size_t width, const Predicate& is_meant) {
  for (auto strip = strips.begin(); strip != strips.end() && width_of(strips, gap) > width;) {
    strip = strip->column->optional && is_meant(*strip) ? strips.erase(strip) : strip + 1;
  }
}

/// Texts that differ still do so afterwards. They keep the word where they part, or else all.
void cut_fields(std::vector<Field>& fields, std::size_t width) {
  std::map<std::string, std::map<std::string, std::string>> cuts;  // by the short and whole text
  for (const Field& field : fields) {
    const std::string cut = shortened(field.text, width, field.essential);
    cuts[cut][field.text] = cut;
  }
  std::map<std::string, std::string> chosen;
  std::map<std::string, int> uses;
  for (const auto& [cut, alike] : cuts) {
    const std::string& first = alike.begin()->first;
    const std::string& last = alike.rbegin()->first;
    const auto parting = std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first;
    const std::size_t word = first.find_last_of(" _/", parting - first.begin()) + 1;
    for (const auto& entry : alike) {
      const std::string& text = entry.first;
      const std::size_t start = std::min(word, text.size());
      ++uses[chosen[text] =
                 alike.size() == 1
                     ? cut
                     : shortened(text, width, text.substr(start, text.find(' ', start) - start))];
    }
  }
  for (Field& field : fields) {
    if (const std::string& cut = chosen[field.text]; uses[cut] == 1) field.text = cut;
  }
}

/// Shortens the widest text until the table is `excess` narrower, or no text is long any more.
void cut_text(Strips& strips, std::size_t excess) {
  std::vector<std::size_t> widths;
  for (const Strip& strip : strips) widths.push_back(strip.column->numeric ? 0 : strip.width());
  for (; excess > 0; --excess) {
    std::size_t& widest = *std::max_element(widths.begin(), widths.end());
    if (widest <= shortest_cut) break;
    --widest;
  }
  for (std::size_t i = 0; i < strips.size(); ++i) {
    if (strips[i].column->numeric) continue;
    for (std::string& line : strips[i].header) line = shortened(line, widths[i]);
    cut_fields(strips[i].fields, widths[i]);
  }
}

/// False if that is not enough.
bool narrow(Strips& strips, std::size_t width) {
  const auto fits = [&](std::size_t gap) { return width_of(strips, gap) <= width; };
  if (fits(narrow_gap)) return true;
  break_headers(strips);
  drop_optional(strips, narrow_gap, width, [](const Strip& strip) {
    return !strip.column->numeric && !strip.holds_references();
  });
  if (fits(1)) return true;
  close_up_margins(strips, true);
  drop_optional(strips, 1, width, [](const Strip& strip) { return strip.holds_references(); });
  if (fits(1)) return true;
  close_up_margins(strips, false);
  // These come in pairs, such as an old and a new figure.
  if (!fits(1)) drop_optional(strips, 1, 0, [](const Strip& /*strip*/) { return true; });
  if (!fits(1)) cut_text(strips, width_of(strips, 1) - width);
  return fits(1);
}

std::string draw_strips(const Strips& strips, const Terminal& terminal) {
  std::size_t gap = wide_gap;
  while (gap > 1 && width_of(strips, gap) > terminal.width) --gap;
  std::size_t header_lines = 1;
  std::vector<std::size_t> widths;
  for (const Strip& strip : strips) {
    header_lines = std::max(header_lines, strip.header.size());
    widths.push_back(strip.width());
  }
  std::string text;
  for (std::size_t row = 0; row < header_lines + strips.front().fields.size(); ++row) {
    std::size_t owed = 0;  // spaces are written only before text, so that none ends a line
    for (std::size_t i = 0; i < strips.size(); ++i) {
      const Strip& strip = strips[i];
      const std::size_t blank = header_lines - strip.header.size();
      const Field field =
          row >= header_lines
              ? strip.fields[row - header_lines]
              : text_field(row < blank ? "" : strip.header[row - blank], Tone::muted);
      const std::string_view shown = trim(field.text);
      const std::size_t before =
          strip.column->numeric ? widths[i] - character_count(field.text) : 0;
      owed += before;
      if (!shown.empty())
        text.append(std::exchange(owed, 0), ' ') += painted(shown, field.tone, terminal);
      owed += widths[i] - before - character_count(shown) + gap;
    }
    text += '\n';
  }
  return text;
}

/// In pieces that each start with the labels, which are cut to leave room for any other column.
std::string draw_split(Strips strips, std::size_t labels, const Terminal& terminal) {
  break_headers(strips);
  close_up_margins(strips, true);
  Strips piece(strips.begin(), strips.begin() + static_cast<std::ptrdiff_t>(labels));
  const std::size_t most_for_labels = terminal.width / 2;
  if (width_of(piece, narrow_gap) > most_for_labels)
    cut_text(piece, width_of(piece, narrow_gap) - most_for_labels);
  Strings pieces;
  for (std::size_t i = labels; i < strips.size(); ++i) {
    const auto overflows = [&] {
      return width_of(piece, narrow_gap) + narrow_gap + strips[i].width() > terminal.width;
    };
    if (overflows() && strips[i].holds_references()) continue;
    if (overflows() && piece.size() > labels) {
      pieces.push_back(draw_strips(piece, terminal));
      piece.resize(labels);
    }
    piece.push_back(strips[i]);
    if (width_of(piece, 1) > terminal.width) cut_text(piece, width_of(piece, 1) - terminal.width);
  }
  pieces.push_back(draw_strips(piece, terminal));
  return join(pieces, "\n");
}

}  // namespace

std::string draw_terminal_table(const Table& table, const Terminal& terminal) {
  if (table.columns.empty()) return {};
  if (Strips strips = strips_of(table); narrow(strips, terminal.width))
    return draw_strips(strips, terminal);
  return draw_split(strips_of(table), std::min(table.label_columns, table.columns.size()),
                    terminal);
}

}  // namespace pgconc::report
