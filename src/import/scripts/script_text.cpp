#include "script_text.hpp"

#include <fmt/core.h>

#include <deque>

#include "grouping.hpp"
#include "input_text.hpp"
#include "pgconc/script/samples.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t line_width = 100;

/// What no line break may come within.
struct Word {
  std::string text;
  bool begins_clause = false;
};

/// A statement that does not fit on a line gets a line for each clause.
std::string laid_out(const std::vector<Word>& words) {
  std::size_t length = 0;
  for (const Word& word : words) length += word.text.size() + 1;
  std::string text;
  std::size_t line_start = 0;
  for (const Word& word : words) {
    const bool breaks = length > line_width && word.begins_clause;
    if (!text.empty() && (breaks || text.size() - line_start + word.text.size() >= line_width)) {
      line_start = text.size() + 1;
      text += breaks ? "\n  " : "\n    ";
    } else if (!text.empty()) {
      text += ' ';
    }
    text += word.text;
  }
  return text;
}

/// Letters that a variable's name, or a literal, must not touch.
bool joins(char c) {
  return is_letter(c) || is_digit(c) || !is_ascii(c) || contains(std::string_view("_'\"$:"), c);
}

/// One for each part.
Strings texts_of(const Draft& draft, std::size_t step, std::size_t& input) {
  const Parts& parts = draft.shape.steps[step].form->parts;
  Strings texts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const FormPart& part = parts[i];
    const bool is_in_list = part.is("not") && part_at(parts, i + 1).kind == FormPart::Kind::in_list;
    texts.push_back(part.holds_value() ? input_text(draft, input)
                    : is_in_list       ? ""
                    : part.is(":")     ? "\\:"
                                       : part.text);
  }
  return texts;
}

std::vector<Word> words_of(const Draft& draft, std::size_t step, const Strings& texts) {
  const Parts& parts = draft.shape.steps[step].form->parts;
  const Amendment& amendment = draft.amendments[step];
  std::vector<Word> words;
  int depth = 0;
  for (std::size_t i = 0; i <= parts.size(); ++i) {
    if (amendment.skips_conflicts && i == draft.outlines[step].insert->returning)
      words.push_back({"ON CONFLICT DO NOTHING", true});
    if (i == parts.size()) break;
    const FormPart& part = parts[i];
    const std::string& text = texts[i];
    if (text.empty()) continue;
    const char last = words.empty() ? ' ' : words.back().text.back();
    const bool touches_value =
        (part.holds_value() && (joins(last) || (last == '-' && text[0] == '-'))) ||
        (part_at(parts, i - 1).holds_value() && part.is_name()) ||
        (joins(last) && is_digit(text[0]) && !is_digit(part.text.empty() ? '0' : part.text[0]));
    if (words.empty() || touches_value || part.is("returning") ||
        (part.is_spaced && !(part.holds_value() && (last == '(' || last == '[')))) {
      // Two strings in a row are one only if a line ends between them.
      const bool goes_on = part.is_spaced && last == '\'' && text[0] == '\'' && !part.holds_value();
      if (goes_on) {
        words.back().text += '\n';
      } else {
        words.push_back({"", depth == 0 &&
                                 part.is_any({"from", "where", "values", "set", "order", "group",
                                              "returning"}) &&
                                 !part_at(parts, i - 1).is("delete")});
      }
    }
    words.back().text += text;
    depth += text == "(" ? 1 : text == ")" ? -1 : 0;
  }
  if (!amendment.added_returning.empty())
    words.push_back({"RETURNING " + db::quote_name(amendment.added_returning), true});
  return words;
}

std::optional<std::string> statement_text(const Draft& draft, std::size_t step,
                                          std::size_t& input) {
  if (const std::size_t depth = draft.shape.steps[step].savepoint; depth > 0) {
    const Form::Kind kind = draft.shape.steps[step].form->kind;
    return fmt::format("{}SAVEPOINT s{};\n",
                       kind == Form::Kind::release       ? "RELEASE "
                       : kind == Form::Kind::rollback_to ? "ROLLBACK TO "
                                                         : "",
                       depth);
  }
  const Amendment& amendment = draft.amendments[step];
  Strings texts = texts_of(draft, step, input);
  if (draft.outlines[step].groups && !group_by_position(draft.shape.steps[step].form->parts, texts))
    return std::nullopt;
  std::string text = laid_out(words_of(draft, step, texts));
  Strings picks;
  for (const auto& [column, rows] : amendment.rows_read) {
    for (std::size_t row = 1; row <= rows; ++row) {
      picks.push_back(fmt::format("(array_agg({}))[{}] AS {}", db::quote_name(column), row,
                                  db::quote_name(fmt::format("{}_{}", column, row))));
    }
  }
  if (!picks.empty())
    text = fmt::format("WITH inserted AS ({})\n  SELECT {} FROM inserted", text,
                       join(picks, ",\n    "));
  if (amendment.prefix.empty()) return text + ";\n";
  return fmt::format("{} \\{} {}\n", text, amendment.may_return_nothing ? "aset" : "gset",
                     amendment.prefix);
}

std::string to_upper(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

}  // namespace

std::optional<std::string> script_text(const Draft& draft, bool has_samples) {
  std::string text =
      fmt::format("-- The log has {} of this shape.\n", counted(draft.count, "transaction"));
  if (has_samples) text += fmt::format("\\sample {}.csv\n", draft.name);
  for (const DraftVariable& variable : draft.variables) {
    if (!variable.fresh_type.empty())
      text += fmt::format("\\fresh {} {}\n", variable.name, variable.fresh_type);
  }
  if (draft.shape.is_block) text += "BEGIN" + to_upper(draft.shape.modes.sql()) + ";\n";
  for (std::size_t step = 0, input = 0; step < draft.shape.steps.size(); ++step) {
    const std::optional<std::string> statement = statement_text(draft, step, input);
    if (!statement) return std::nullopt;
    text += *statement;
  }
  if (draft.shape.is_block) text += draft.shape.rolls_back ? "ROLLBACK;\n" : "COMMIT;\n";
  return text;
}

std::string samples_text(const Draft& draft) {
  using Cells = std::vector<std::optional<std::string_view>>;
  std::vector<std::pair<std::size_t, bool>> columns;  // each an input, and whether it is a list
  Cells header;
  for (const DraftVariable& variable : draft.variables) {
    if (!variable.is_sampled) continue;
    columns.emplace_back(variable.input, is_list(draft, variable.input));
    header.emplace_back(variable.name);
  }
  if (columns.empty()) return {};
  // \sample skips a row with no value at all, so such a row needs one more column.
  const bool has_blank_row =
      std::any_of(draft.rows.begin(), draft.rows.end(), [&](const auto& row) {
        return std::all_of(columns.begin(), columns.end(),
                           [&](const auto& column) { return row[column.first].is_null(); });
      });
  if (has_blank_row) header.emplace_back("_unused");
  std::string csv;
  script::append_csv_row(csv, header);
  for (const std::vector<LoggedValue>& row : draft.rows) {
    Cells cells;
    std::deque<std::string> arrays;
    for (const auto& [input, holds_lists] : columns) {
      const LoggedValue& value = row[input];
      if (holds_lists && !value.is_list()) {
        append_element(arrays.emplace_back("{"), value);
        cells.emplace_back(arrays.back() += '}');
      } else {
        cells.push_back(value.is_null() ? std::nullopt : std::optional(value.text));
      }
    }
    if (has_blank_row) cells.emplace_back("0");
    script::append_csv_row(csv, cells);
  }
  return csv;
}

}  // namespace pgconc::import
