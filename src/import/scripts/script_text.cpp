#include "script_text.hpp"

#include <fmt/core.h>

#include "../mix/shape_name.hpp"
#include "input_text.hpp"

namespace pgconc::import {
namespace {

std::optional<std::string> statement_text(const Draft& draft, std::size_t step,
                                          std::size_t& input) {
  if (draft.shape.steps[step].savepoint > 0) return savepoint_sql(draft.shape.steps[step]) + ";\n";
  const Amendment& amendment = draft.amendments[step];
  Strings values(draft.outlines[step].places.size());
  for (std::string& value : values) value = input_text(draft, input);
  sql::Additions additions;
  additions.names_columns = !amendment.prefix.empty();
  if (amendment.skips_conflicts) additions.on_conflict = "ON CONFLICT DO NOTHING";
  if (!amendment.added_returning.empty())
    additions.ending = "RETURNING " + db::quote_name(amendment.added_returning);
  for (const std::string& column : amendment.selected)
    additions.selected.push_back(with_inputs(draft, column));
  if (!amendment.found.empty() && draft.changes_rows(step)) {
    additions.ending =
        (draft.clauses[step].has_returning ? ", " : "RETURNING ") + std::string("true AS found");
  } else if (!amendment.found.empty()) {
    additions.selected.push_back(with_inputs(draft, amendment.found) + " AS found");
  }
  const std::optional<std::string> statement =
      sql::lay_out(*draft.shape.steps[step].form, draft.outlines[step], values, additions);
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

/// Names from the log may have line ends.
std::string inferred(const std::string& words) {
  return "-- inferred: " + one_line(words) + "\n";
}

/// What comes before the first statement.
std::string preamble(const Draft& draft, const std::vector<File>& samples) {
  std::string text =
      fmt::format("-- The log has {} of this shape.\n", counted(draft.count, "transaction"));
  if (draft.has_producer) {
    text += inferred("the last write uses a row up, so one is made first");
  } else if (is_joined(draft.shape)) {
    text += inferred("these transactions belong to one request");
  }
  for (const File& file : samples) text += fmt::format("\\sample {}\n", file.name);
  for (const DraftVariable& variable : draft.variables) {
    if (variable.fresh_type.empty()) continue;
    const std::string line = fmt::format("\\fresh {} {}\n", variable.name, variable.fresh_type);
    if (!variable.fresh_percent) {
      text += line;
      continue;
    }
    const int percent = *variable.fresh_percent;
    text +=
        fmt::format("\\if not :exploring{}\n{}\\endif\n",
                    percent < 100 ? fmt::format(" and random(1, 100) <= {}", percent) : "", line);
  }
  Strings givens;
  for (const std::string& given : draft.givens) {
    const std::string sql = with_inputs(draft, given);
    if (is_known_at_start(draft, given) && sql.find_first_of("\r\n") == std::string::npos)
      add_once(givens, "-- given: " + sql + ";\n");
  }
  return text + join(givens, "");
}

/// A statement, with the commands and comments that stand around it.
std::string framed(const Draft& draft, std::size_t step, const std::string& statement) {
  const Amendment& amendment = draft.amendments[step];
  std::string text;
  if (!amendment.found.empty()) text += fmt::format("\\set {}found false\n", amendment.prefix);
  if (!amendment.unless.empty()) {
    text += inferred("it inserts only if it found no such row");
    text += fmt::format("\\if {} is not true\n", amendment.unless);
  }
  for (const std::string& flow : amendment.flows) text += inferred(flow);
  if (step < draft.sources.size() && !draft.sources[step].empty())
    text += "-- source: " + draft.sources[step] + "\n";
  return text + statement + (amendment.unless.empty() ? "" : "\\endif\n");
}

}  // namespace

std::optional<ScriptText> script_text(const Draft& draft, const std::vector<File>& samples) {
  const Shape& shape = draft.shape;
  ScriptText script{preamble(draft, samples), shape.steps.size() + (shape.is_block ? 2 : 0)};
  std::string& text = script.text;
  if (shape.is_block) text += "BEGIN" + to_upper(shape.modes.sql()) + ";\n";
  bool in_block = shape.is_block;
  std::string endings;
  for (std::size_t step = 0, input = 0; step < shape.steps.size(); ++step) {
    const Form& form = *shape.steps[step].form;
    const std::optional<std::string> statement = statement_text(draft, step, input);
    if (!statement) return std::nullopt;
    text += pause_text(draft.pauses[step]);
    text += form.delimits() ? to_upper(*statement) : framed(draft, step, *statement);
    if (form.delimits()) in_block = form.kind == Form::Kind::begin;
    const std::optional<StopRule>& guard = draft.amendments[step].guard;
    if (!guard) continue;
    text += inferred(guard->reason);
    text += fmt::format("\\if {}{}\n{}\\else\n", guard->holds_in_benchmark ? "" : ":exploring and ",
                        guard->stop, in_block ? "ROLLBACK;\n" : "");
    script.statements += in_block ? 1 : 0;
    endings += "\\endif\n";
  }
  text += pause_text(draft.pauses.back());
  if (shape.is_block) text += shape.rolls_back ? "ROLLBACK;\n" : "COMMIT;\n";
  text += endings;
  // pgbench lacks the variable. Explore passes over this line.
  if (text.find(":exploring") != std::string::npos)
    text.insert(text.find('\n') + 1, "\\set exploring false\n");
  return script;
}

}  // namespace pgconc::import
