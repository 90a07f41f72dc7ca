#include "shown_values.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "pgconc/results/server_text.hpp"

namespace pgconc::explore {

std::string shown_error(const Step& step, const Mix& mix) {
  if (mix.shows_values || step.sqlstate == script_error) return step.error;
  const std::string sql = step.statement != nullptr ? step.statement->sql : "";
  return results::without_values(
      {step.error, step.sqlstate, step.is_raised, mix.catalog.known_words + " " + sql});
}

ShownValues::ShownValues(const Mix& mix, const Trial& trial, const Play& play) : mix_(mix) {
  for (const Member& member : trial.members) {
    const OperationFacts& program = mix.operation(member.program);
    plain_.push_back(&program.plain_parameters);
    literals_.insert(program.literals.begin(), program.literals.end());
    for (const script::Samples* samples : program.samples) {
      for (const std::size_t row : trial.focus.rows.at(samples->name())) {
        for (std::size_t column = 0; column < samples->columns().size(); ++column)
          texts_.insert(pq::or_empty(samples->cell(row, column)));
      }
    }
  }
  literals_.insert(mix.variables.begin(), mix.variables.end());
  if (mix.operation(trial, 0).is_request) note_plain_values(play);
  for (const Step& step : play.steps) {
    for (const Values& row : step.excerpt.empty() ? step.rows.rows : step.excerpt) {
      for (const std::size_t column : step.text_columns) {
        if (column < row.size() && row[column]) texts_.insert(*row[column]);
      }
    }
  }
}

/// An application sends text and numbers alike. A long number is shown only if the play has it in
/// a column that is no text.
void ShownValues::note_plain_values(const Play& play) {
  std::set<std::string>& plain = plain_values_.emplace();
  for (const Step& step : play.steps) {
    for (const Values& row : step.rows.rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i] && step.text_columns.count(i) == 0) plain.insert(*row[i]);
      }
    }
  }
  for (const auto& [table, changes] : play.changes) {
    const std::vector<WatchedTable::Column>& columns = mix_.catalog.tables.at(table).columns;
    for (const TableChanges::Version& row : changes.added) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (row.values[i]) (columns[i].is_text ? texts_ : plain).insert(*row.values[i]);
      }
    }
  }
}

std::string ShownValues::of_column(const std::string& value, bool is_text) {
  if (!is_text || mix_.shows_values || literals_.count(value) > 0) return value;
  return starts_with(value, "{\"") ? of_document(value) : placeholder(value);
}

std::string ShownValues::of_parameter(const std::string& value,
                                      const engine::WorkloadStatement& statement,
                                      std::size_t number) {
  const bool may_be_text = texts_.count(value) > 0 ||
                           (plain_values_ && value.size() > 2 && plain_values_->count(value) == 0);
  const bool is_computed = contains(Strings{"true", "false", "t", "f"}, to_lower(value))
                               ? texts_.count(value) == 0
                               : to_number(value) && !may_be_text;
  const bool is_plain = any_of(plain_, [&](const auto* parameters) {
    return parameters->count({statement.sql, number}) > 0;
  });
  return of_column(value, !is_computed && !is_plain);
}

std::string ShownValues::placeholder(const std::string& value) {
  return fmt::format("<text {}>", numbers_.emplace(value, numbers_.size() + 1).first->second);
}

/// Keeps the members of a JSON object that the scripts name. One placeholder stands for the rest.
std::string ShownValues::of_document(const std::string& value) {
  const nlohmann::json document = nlohmann::json::parse(value, nullptr, false);
  if (!document.is_object()) return placeholder(value);
  Strings members;
  nlohmann::json rest;
  for (const auto& [key, member] : document.items()) {
    if (literals_.count(key) == 0) {
      rest[key] = member;
      continue;
    }
    const bool is_text = member.is_string() || member.is_structured();
    members.push_back(fmt::format(
        "\"{}\": {}", key,
        of_column(member.is_string() ? member.get<std::string>() : member.dump(), is_text)));
  }
  if (members.empty()) return placeholder(value);
  if (!rest.is_null()) members.push_back(placeholder(rest.dump()));
  const std::string shown = "{" + join(members, ", ") + "}";
  return shown.find("<text ") == std::string::npos ? value : shown;
}

}  // namespace pgconc::explore
