#include "describer.hpp"

#include <fmt/core.h>

#include "../search/causes.hpp"
#include "pgconc/sql/rewrite.hpp"
#include "shown_values.hpp"

namespace pgconc::explore {
namespace {

constexpr std::size_t most_rows_shown = 3;
constexpr std::size_t most_columns_shown = 6;
constexpr std::size_t longest_value_shown = 40;

/// Puts the values in place of $1, $2 and so on. A string in quotes takes its type as a parameter
/// does, and a bare number may not.
std::string with_values(const std::string& text, const Values& values, bool quotes_numbers) {
  const sql::ParameterSplit split = sql::split_at_parameters(text);
  std::string sql(split.pieces.front());
  for (std::size_t i = 0; i < split.numbers.size(); ++i) {
    const std::size_t number = split.numbers[i];
    if (number - 1 >= values.size()) {
      sql += fmt::format("${}", number);
    } else if (const auto& value = values[number - 1];
               !value || (!quotes_numbers && to_number(*value))) {
      sql += value.value_or("NULL");
    } else {
      script::append_quoted(sql, *value);
    }
    sql += split.pieces[i + 1];
  }
  return sql;
}

/// What the simple protocol pasted between the pieces of a command. Nothing if they do not fit.
std::optional<Strings> pasted_in(std::string_view text, const Strings& pieces) {
  if (!starts_with(text, pieces.front())) return std::nullopt;
  text.remove_prefix(pieces.front().size());
  Strings values;
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    // A string that starts here may hold the next piece.
    const std::size_t end = i + 1 == pieces.size()
                                ? text.rfind(pieces[i])
                                : text.find(pieces[i], sql::leading_string(text).size());
    if (end == text.npos) return std::nullopt;
    values.emplace_back(text.substr(0, end));
    text.remove_prefix(end + pieces[i].size());
  }
  return values;
}

/// The columns of some rows.
struct Heading {
  Strings names;
  std::set<std::size_t> texts;   ///< whose values may have to be hidden
  std::set<std::size_t> needed;  ///< that take part in the counter-example
};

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
  Describer(const Race& finding, const Mix& mix)
      : finding_(finding), mix_(mix), values_(mix, finding.trial, finding.play) {
    for (const Step& step : finding.play.steps) add_once(by_first_step_, step.connection);
    for (const auto& [number, changes] : finding.play.changes) {
      const WatchedTable& table = mix.catalog.tables.at(number);
      if (!changes.removed.empty()) changed_.merge(changed_columns(table, changes));
    }
  }

  results::CounterExample describe() {
    results::CounterExample example;
    const Play& play = finding_.play;
    for (const std::size_t connection : by_first_step_) {
      example.scripts.push_back(program_of(connection).name);
      example.preambles.push_back(mix_.preamble(finding_.trial, connection));
    }
    for (const Step& step : play.steps) example.steps.push_back(describe(step));
    mark_steps_that_matter(example.steps);
    for (const Race::Departure& each : finding_.departures)
      example.departures.push_back(describe(each));
    std::sort(example.departures.begin(), example.departures.end(),
              [](const auto& a, const auto& b) { return a.order < b.order; });
    if (!play.start.empty()) example.start = play.start;
    example.has_placeholders = has_placeholders_;
    if (finding_.kind == Race::Kind::anomaly) {
      if (!play.failed_check.empty())
        example.failed_check = play.failed_check + ": " + play.check_detail;
      if (std::string name = plain_name_of(finding_, mix_); !name.empty()) example.name = name;
      return example;
    }
    example.name = finding_.kind == Race::Kind::deadlock ? "deadlock" : "error";
    for (const std::size_t step :
         finding_.kind == Race::Kind::deadlock ? play.deadlock : Order{finding_.step})
      example.at_fault.push_back(static_cast<std::int64_t>(step) + 1);
    return example;
  }

 private:
  const OperationFacts& program_of(std::size_t connection) const {
    return mix_.operation(finding_.trial.members[connection].program);
  }

  /// Those on the tables at fault, and those that begin and end their transactions.
  void mark_steps_that_matter(std::vector<results::ExploredStep>& described) const {
    const std::vector<Step>& steps = finding_.play.steps;
    Tables tables = finding_.departures.empty() ? Tables() : tables_at_fault(finding_, mix_);
    for (const Cause& cause : finding_.causes)
      tables.insert(cause.tables.begin(), cause.tables.end());
    std::map<std::size_t, Order> open;  // the steps of each connection's transaction
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      const bool is_request = program_of(step.connection).is_request;
      const Footprint& footprint = mix_.footprint_of(finding_.trial, step);
      described[i].matters = step.blocked_by || (is_request && step.is_compared) ||
                             step.is_paused_inside || !step.sqlstate.empty() ||
                             footprint.is_unknown || !common_to(footprint.all(), tables).empty() ||
                             footprint.locks.count(advisory_locks) > 0;
      Order& own = open[step.connection];
      if (step.begins_transaction() || !own.empty()) own.push_back(i);
      if (own.empty() || none_of(own, [&](std::size_t each) { return described[each].matters; })) {
        if (step.ends_transaction()) own.clear();
        continue;
      }
      described[own.front()].matters = true;
      described[i].matters |= step.statement == nullptr || step.ends_transaction();
      if (step.ends_transaction()) own.clear();
    }
  }

  /// A is the first to move.
  std::string letter(std::size_t connection) const {
    const auto place = position_in(by_first_step_, connection);
    return {static_cast<char>('A' + place)};
  }

  /// As in "id = 1, used = 0; id = 2, used = 5". Columns in `first` come before the others.
  std::string rows_text(const Heading& heading, const std::vector<Values>& rows,
                        const std::set<std::size_t>& first = {}) {
    const Strings& names = heading.names;
    Order shown(first.begin(), first.end());
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (heading.needed.count(i) > 0) add_once(shown, i);
    }
    for (std::size_t i = 0; i < names.size() && mix_.shows_values; ++i) add_once(shown, i);
    const bool is_cut = shown.size() > most_columns_shown;
    if (is_cut) shown.resize(most_columns_shown);
    std::sort(shown.begin(), shown.end());
    if (rows.empty()) return "no rows";
    if (shown.empty()) return counted(static_cast<std::int64_t>(rows.size()), "row");
    Strings texts;
    for (std::size_t row = 0; row < std::min(rows.size(), most_rows_shown); ++row) {
      Strings values;
      for (const std::size_t i : shown) {
        if (i >= rows[row].size()) continue;
        const std::optional<std::string>& value = rows[row][i];
        const std::string text =
            one_line(value ? values_.of_column(*value, heading.texts.count(i) > 0) : "NULL",
                     longest_value_shown);
        values.push_back((names[i] == "?column?" ? "" : names[i] + " = ") +
                         (text.empty() ? "''" : text));
      }
      if (is_cut) values.emplace_back("…");
      texts.push_back(join(values, ", "));
    }
    if (rows.size() > most_rows_shown) {
      texts.push_back(fmt::format("and {} more",
                                  with_commas(static_cast<double>(rows.size() - most_rows_shown))));
    }
    return join(texts, "; ");
  }

  /// A column takes part if the play changes it, the script uses it, or a serial order differs in
  /// it.
  Heading heading_of(const Step& step) const {
    Heading heading{{}, step.text_columns};
    const OperationFacts& program = program_of(step.connection);
    const script::Command* const command = program.command_at(step.statement->location);
    for (const db::Rows::Column& column : step.rows.columns) {
      const bool is_used = command != nullptr &&
                           command->sql.capture != script::Sql::Capture::none &&
                           program.reads_variable(command->sql.prefix + column.name);
      if (is_used || changed_.count(column.name) > 0 || step.rows.columns.size() == 1 ||
          (column.name == "id" && step.row_count > 1))
        heading.needed.insert(heading.names.size());
      heading.names.push_back(column.name);
    }
    for (const Race::Departure& departure : finding_.departures) {
      const OutcomeDifference& difference = departure.difference;
      if (!difference.expected_step || &finding_.play.steps[difference.step.value_or(0)] != &step)
        continue;
      const Step& other = departure.reference->steps[*difference.expected_step];
      heading.needed.merge(differing_columns(step.rows.rows, other.rows.rows));
    }
    return heading;
  }

  std::string returned_by(const Step& step, const Heading& heading) {
    if (step.rows.columns.empty() && step.rows.rows.empty()) return step.tags.back();
    if (step.excerpt.empty()) return rows_text(heading, step.rows.rows);
    return fmt::format("{}, first {}", counted(step.row_count, "row"),
                       rows_text(heading, {step.excerpt.front()}));
  }

  /// The SQL of a step in the simple protocol, whose values are part of its text.
  std::string pasted_sql(const Step& step, const script::Command* command) {
    if (step.statement == nullptr || step.sql == step.statement->sql || mix_.shows_values)
      return step.sql;
    const std::optional<Strings> pasted =
        command != nullptr ? pasted_in(step.sql, command->sql.pieces) : std::nullopt;
    has_placeholders_ = has_placeholders_ || !pasted;
    if (!pasted) return step.statement->sql;
    std::string sql = command->sql.pieces.front();
    for (std::size_t i = 0; i < pasted->size(); ++i) {
      const std::string& text = (*pasted)[i];
      const std::string value = sql::string_value(text).value_or(std::string(trim(text)));
      const std::string shown = text == "NULL" ? text : shown_parameter(value, step, i);
      if (shown == value) {
        sql += text;
      } else {
        script::append_quoted(sql, shown);
      }
      sql += command->sql.pieces[i + 1];
    }
    return sql;
  }

  std::string shown_parameter(const std::string& value, const Step& step, std::size_t number) {
    std::string shown = values_.of_parameter(value, *step.statement, number);
    has_placeholders_ = has_placeholders_ || shown != value;
    return shown;
  }

  results::ExploredStep describe(const Step& step) {
    results::ExploredStep described{letter(step.connection)};
    const OperationFacts& program = program_of(step.connection);
    const script::Command* const command =
        step.statement != nullptr ? program.command_at(step.statement->location) : nullptr;
    if (command != nullptr) {
      described.file = command->location.file;
      described.line = command->location.line;
    }
    if (const std::size_t colon = step.source.rfind(':'); colon != std::string::npos) {
      described.file = step.source.substr(0, colon);
      described.line = to_integer(step.source.substr(colon + 1)).value_or(0);
    }
    described.values = step.values.value_or(Values());
    for (std::size_t i = 0; i < described.values.size(); ++i) {
      if (auto& value = described.values[i]) value = shown_parameter(*value, step, i);
    }
    const std::string sql = step.values ? step.sql : pasted_sql(step, command);
    described.sql = with_values(sql, described.values, true);
    described.shown = one_line(with_values(sql, described.values, false));
    if (!step.tags.empty()) described.returned = returned_by(step, heading_of(step));
    if (step.blocked_by) described.blocked_by = letter(*step.blocked_by);
    if (step.blocked_by || step.is_paused_inside) described.resumed_after = step.resumed_after;
    if (!step.sqlstate.empty()) described.error = shown_error(step, mix_);
    if (!step.sqlstate.empty() && step.sqlstate != script_error) described.sqlstate = step.sqlstate;
    return described;
  }

  void describe_table(const OutcomeDifference& difference, results::Departure& described) {
    const WatchedTable& table = mix_.catalog.tables.at(difference.table.value_or(0));
    described.table = table.name;
    Heading heading;
    for (const WatchedTable::Column& column : table.columns) {
      if (column.is_text) heading.texts.insert(heading.names.size());
      if (column.is_id || column.is_unique || changed_.count(column.name) > 0 ||
          table.columns.size() == 1)
        heading.needed.insert(heading.names.size());
      heading.names.push_back(column.name);
    }
    const auto differing = differing_columns(difference.rows, difference.expected_rows);
    described.found = rows_text(heading, difference.rows, differing);
    described.expected = rows_text(heading, difference.expected_rows, differing);
  }

  void describe_results(const Step& step, const Step& other, results::Departure& described) {
    Heading heading = heading_of(step);
    heading.texts.insert(other.text_columns.begin(), other.text_columns.end());
    if (!step.excerpt.empty() || !other.excerpt.empty()) {
      described.found = returned_by(step, heading);
      described.expected = counted(other.row_count, "row") +
                           (other.row_count == step.row_count ? " with other values" : "");
      return;
    }
    const std::vector<Values> found = rows_beyond(step.rows.rows, other.rows.rows);
    const std::vector<Values> expected = rows_beyond(other.rows.rows, step.rows.rows);
    const bool is_cut =
        found.size() < step.rows.rows.size() || expected.size() < other.rows.rows.size();
    const auto text = [&](const std::vector<Values>& own, const Step& of) {
      const std::string rows = rows_text(heading, own, differing_columns(found, expected));
      if (!is_cut) return rows;
      const bool adds_nothing = own.empty() || !contains(rows, '=');
      return counted(of.row_count, "row") + (adds_nothing ? "" : " with " + rows);
    };
    described.found = text(found, step);
    described.expected = text(expected, other);
  }

  results::Departure describe(const Race::Departure& departure) {
    results::Departure described;
    for (const std::size_t connection : departure.order)
      described.order.push_back(letter(connection));
    const OutcomeDifference& difference = departure.difference;
    if (difference.table) {
      describe_table(difference, described);
      return described;
    }
    described.step = difference.step.value_or(0) + 1;
    if (!difference.expected_step) return described;
    const Step& other = departure.reference->steps[*difference.expected_step];
    if (other.sqlstate.empty() || other.sqlstate == script_error)
      describe_results(finding_.play.steps[difference.step.value_or(0)], other, described);
    return described;
  }

  const Race& finding_;
  const Mix& mix_;
  ShownValues values_;
  Order by_first_step_;
  std::set<std::string> changed_;  ///< the names of the columns that the play updates
  bool has_placeholders_ = false;
};

}  // namespace

results::CounterExample described(const Race& finding, const Mix& mix) {
  return Describer(finding, mix).describe();
}

}  // namespace pgconc::explore
