#include "script_text.hpp"

#include <fmt/core.h>

#include <deque>

#include "input_text.hpp"
#include "pgconc/script/samples.hpp"

namespace pgconc::import {
namespace {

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
  Strings values(draft.outlines[step].places.size());
  for (std::string& value : values) value = input_text(draft, input);
  const std::string& added = amendment.added_returning;
  const std::optional<std::string> statement =
      sql::lay_out(*draft.shape.steps[step].form, draft.outlines[step], values,
                   amendment.skips_conflicts ? "ON CONFLICT DO NOTHING" : "",
                   added.empty() ? "" : "RETURNING " + db::quote_name(added));
  if (!statement) return std::nullopt;
  std::string text = *statement;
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
    text += pause_text(draft.pauses[step]) + *statement;
  }
  text += pause_text(draft.pauses.back());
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
  for (const std::vector<InputValue>& row : draft.rows) {
    Cells cells;
    std::deque<std::string> arrays;
    for (const auto& [input, holds_lists] : columns) {
      const InputValue& value = row[input];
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
