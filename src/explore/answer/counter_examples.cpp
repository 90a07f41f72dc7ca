#include "counter_examples.hpp"

#include <fmt/core.h>

#include "../search/plain_names.hpp"

namespace pgconc::explore {
namespace {

constexpr std::size_t most_rows_shown = 3;
constexpr std::size_t most_columns_shown = 6;
constexpr std::size_t longest_value_shown = 40;

/// Puts the values in place of $1, $2 and so on. A string in quotes takes its type as a parameter
/// does, and a bare number may not.
std::string with_values(const Step& step, bool quotes_numbers) {
  std::vector<script::Lexeme> lexemes;
  if (!step.values || !script::lex(step.sql, lexemes)) return step.sql;
  std::string sql;
  const char* copied = step.sql.data();
  for (const script::Lexeme& lexeme : lexemes) {
    if (lexeme.kind != script::Token::Kind::parameter) continue;
    const auto number = static_cast<std::size_t>(to_integer(lexeme.text.substr(1)).value_or(0));
    if (number - 1 >= step.values->size()) continue;
    sql.append(copied, lexeme.text.data());
    copied = lexeme.text.data() + lexeme.text.size();
    const std::optional<std::string>& value = (*step.values)[number - 1];
    if (!value || (!quotes_numbers && to_number(*value))) {
      sql += value.value_or("NULL");
    } else {
      script::append_quoted(sql, *value);
    }
  }
  return sql + copied;
}

/// As in "id = 1, used = 0; id = 2, used = 5". Columns in `first` come before the others.
std::string rows_text(const Strings& columns, const std::vector<Values>& rows,
                      const std::set<std::size_t>& first = {}) {
  Order shown(first.begin(), first.end());
  for (std::size_t i = 0; i < columns.size(); ++i) add_once(shown, i);
  shown.resize(std::min(shown.size(), most_columns_shown));
  std::sort(shown.begin(), shown.end());
  Strings texts;
  for (const Values& row : rows) {
    if (texts.size() == most_rows_shown) {
      texts.push_back(fmt::format("and {} more",
                                  with_commas(static_cast<double>(rows.size() - most_rows_shown))));
      break;
    }
    Strings values;
    for (const std::size_t i : shown) {
      if (i >= row.size()) continue;
      const std::string value = one_line(row[i].value_or("NULL"), longest_value_shown);
      values.push_back((columns[i] == "?column?" ? "" : columns[i] + " = ") +
                       (value.empty() ? "''" : value));
    }
    if (shown.size() < columns.size()) values.emplace_back("…");
    texts.push_back(values.empty() ? "a row" : join(values, ", "));
  }
  return rows.empty() ? "no rows" : join(texts, "; ");
}

Strings columns_in(const db::Rows& rows) {
  Strings names;
  for (const db::Rows::Column& column : rows.columns) names.push_back(column.name);
  return names;
}

std::set<std::size_t> differing_columns(const std::vector<Values>& some,
                                        const std::vector<Values>& others) {
  std::set<std::size_t> columns;
  for (std::size_t row = 0; row < std::min(some.size(), others.size()); ++row) {
    for (std::size_t i = 0; i < std::min(some[row].size(), others[row].size()); ++i) {
      if (some[row][i] != others[row][i]) columns.insert(i);
    }
  }
  return columns;
}

/// Of long results, only the rows that differ are worth showing.
std::vector<Values> rows_beyond(std::vector<Values> rows, std::vector<Values> others) {
  if (rows.size() <= most_rows_shown && others.size() <= most_rows_shown) return rows;
  std::sort(rows.begin(), rows.end());
  std::sort(others.begin(), others.end());
  std::vector<Values> beyond;
  std::set_difference(rows.begin(), rows.end(), others.begin(), others.end(),
                      std::back_inserter(beyond));
  return beyond;
}

class Describer {
 public:
  Describer(const Finding& finding, const Player& player) : finding_(finding), player_(player) {
    for (const Step& step : finding.play.steps) add_once(by_first_step_, step.connection);
  }

  results::CounterExample describe() const {
    results::CounterExample example;
    const Play& play = finding_.play;
    for (const std::size_t connection : by_first_step_) {
      example.scripts.push_back(program_of(connection).name);
      example.preambles.push_back(player_.preamble(finding_.trial, connection));
    }
    for (const Step& step : play.steps) example.steps.push_back(describe(step));
    for (const Finding::Departure& each : finding_.departures)
      example.departures.push_back(describe(each));
    std::sort(example.departures.begin(), example.departures.end(),
              [](const auto& a, const auto& b) { return a.order < b.order; });
    if (finding_.kind == Finding::Kind::anomaly) {
      example.failed_check = play.failed_check;
      if (std::string name = plain_name_of(finding_, player_.catalog()); !name.empty())
        example.name = name;
      return example;
    }
    example.name = finding_.kind == Finding::Kind::deadlock ? "deadlock" : "error";
    for (const std::size_t step :
         finding_.kind == Finding::Kind::deadlock ? play.deadlock : Order{finding_.step})
      example.at_fault.push_back(static_cast<std::int64_t>(step) + 1);
    return example;
  }

 private:
  const Program& program_of(std::size_t connection) const {
    return player_.program(finding_.trial.members[connection].program);
  }

  /// A is the first to move.
  std::string letter(std::size_t connection) const {
    const auto place = std::find(by_first_step_.begin(), by_first_step_.end(), connection) -
                       by_first_step_.begin();
    return {static_cast<char>('A' + place)};
  }

  results::ExploredStep describe(const Step& step) const {
    results::ExploredStep described{letter(step.connection)};
    const Program& program = program_of(step.connection);
    if (const script::Command* const command =
            step.statement != nullptr ? program.command_at(step.statement->where) : nullptr) {
      described.file = program.script().name;
      described.line = command->location.line;
    }
    described.sql = with_values(step, true);
    described.shown = one_line(with_values(step, false));
    described.values = step.values.value_or(Values());
    if (!step.tag.empty()) {
      described.returned = step.rows.columns.empty() && step.rows.rows.empty()
                               ? step.tag
                               : rows_text(columns_in(step.rows), step.rows.rows);
    }
    if (step.blocked_by) {
      described.blocked_by = letter(*step.blocked_by);
      described.resumed_after = step.resumed_after;
    }
    if (!step.sqlstate.empty()) described.error = step.error;
    if (!step.sqlstate.empty() && step.sqlstate != script_error) described.sqlstate = step.sqlstate;
    return described;
  }

  results::Departure describe(const Finding::Departure& departure) const {
    results::Departure described;
    for (const std::size_t connection : departure.order)
      described.order.push_back(letter(connection));
    const Difference& difference = departure.difference;
    Strings columns;
    std::vector<Values> found = difference.rows;
    std::vector<Values> expected = difference.expected_rows;
    if (difference.table) {
      const Table& table = player_.catalog().tables.at(*difference.table);
      described.table = table.name;
      for (const Table::Column& column : table.columns) columns.push_back(column.name);
    } else {
      const db::Rows& rows = finding_.play.steps[difference.step.value_or(0)].rows;
      described.step = difference.step.value_or(0) + 1;
      columns = columns_in(rows);
      if (!difference.expected_step) return described;
      const Step& other = departure.reference->steps[*difference.expected_step];
      if (!other.sqlstate.empty() && other.sqlstate != script_error) return described;
      const db::Rows& others = other.rows;
      found = rows_beyond(rows.rows, others.rows);
      expected = rows_beyond(others.rows, rows.rows);
      if (found.size() < rows.rows.size() || expected.size() < others.rows.size()) {
        const auto text = [&](const std::vector<Values>& own, const db::Rows& all) {
          return counted(static_cast<std::int64_t>(all.rows.size()), "row") +
                 (own.empty()
                      ? ""
                      : " with " + rows_text(columns, own, differing_columns(found, expected)));
        };
        described.found = text(found, rows);
        described.expected = text(expected, others);
        return described;
      }
    }
    described.found = rows_text(columns, found, differing_columns(found, expected));
    described.expected = rows_text(columns, expected, differing_columns(found, expected));
    return described;
  }

  const Finding& finding_;
  const Player& player_;
  Order by_first_step_;
};

std::set<std::size_t> programs_in(const Finding& finding) {
  std::set<std::size_t> programs;
  for (const Member& member : finding.trial.members) programs.insert(member.program);
  return programs;
}

}  // namespace

std::vector<results::CounterExample> counter_examples_of(
    const std::vector<const Finding*>& findings, const Player& player) {
  const Catalog& catalog = player.catalog();
  const auto rank = [&](const Finding* finding) {
    const std::string name = plain_name_of(*finding, catalog);
    return std::pair(finding->trial.size(), name.empty() || finding->departures.empty());
  };
  std::vector<const Finding*> ordered = findings;
  std::stable_sort(ordered.begin(), ordered.end(),
                   [&](const Finding* a, const Finding* b) { return rank(a) < rank(b); });
  std::vector<const Finding*> kept;
  std::vector<results::CounterExample> examples;
  for (const Finding* finding : ordered) {
    const std::set<std::string> tables = tables_at_fault(*finding, catalog);
    const auto tells_it_better = [&](const Finding* other) {
      const std::set<std::string> theirs = tables_at_fault(*other, catalog);
      return programs_in(*other) == programs_in(*finding) &&
             std::includes(theirs.begin(), theirs.end(), tables.begin(), tables.end());
    };
    if (finding->kind == Finding::Kind::anomaly && rank(finding).second &&
        std::any_of(kept.begin(), kept.end(), tells_it_better)) {
      continue;
    }
    kept.push_back(finding);
    examples.push_back(Describer(*finding, player).describe());
  }
  return examples;
}

}  // namespace pgconc::explore
