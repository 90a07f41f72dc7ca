#include "parts.hpp"
#include "pgconc/sql/clauses.hpp"

namespace pgconc::sql {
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
Strings texts_of(const Parts& parts, const Strings& values) {
  auto value = values.begin();
  Strings texts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const FormPart& part = parts[i];
    const bool is_in_list = part.is("not") && part_at(parts, i + 1).kind == FormPart::Kind::in_list;
    texts.push_back(part.holds_value() ? *value++
                    : is_in_list       ? ""
                    : part.is(":")     ? "\\:"
                                       : part.text);
  }
  return texts;
}

std::vector<Word> words_of(const Parts& parts, const Strings& texts, std::size_t added_at = 0,
                           const std::string& added = "") {
  std::vector<Word> words;
  int depth = 0;
  for (std::size_t i = 0; i <= parts.size(); ++i) {
    if (!added.empty() && i == added_at) words.push_back({added, true});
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
  return words;
}

}  // namespace

std::optional<std::string> lay_out(const Form& form, const Outline& outline, const Strings& values,
                                   const Additions& additions) {
  Strings texts = texts_of(form.parts, values);
  if (outline.groups && !group_by_position(form.parts, texts)) return std::nullopt;
  const Clauses clauses(form, outline);
  for (std::size_t i = 0; additions.names_columns && i < clauses.selected.size(); ++i) {
    const Clauses::Item& item = clauses.selected[i];
    const std::size_t last = item.expression.end - 1;
    if (item.name.empty() && !form.parts[last].is_name() && !form.parts[last].is("*"))
      texts[last] += " AS column_" + std::to_string(i + 1);
  }
  if (!additions.selected.empty())
    texts[clauses.selected_end - 1] += ", " + join(additions.selected, ", ");
  std::vector<Word> words = words_of(
      form.parts, texts, outline.insert ? outline.insert->returning : 0, additions.on_conflict);
  if (!additions.ending.empty()) words.push_back({additions.ending, true});
  return laid_out(words);
}

std::string text_of(const Form& form, const Strings& values, PartRange span) {
  Strings texts = texts_of(form.parts, values);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (i < span.first || i >= span.end) texts[i].clear();
  }
  Strings words;
  for (Word& word : words_of(form.parts, texts)) words.push_back(std::move(word.text));
  return join(words, " ");
}

}  // namespace pgconc::sql
