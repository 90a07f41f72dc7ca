#include "outcome.hpp"

namespace pgconc::explore {
namespace {

using RowSet = std::vector<Values>;

/// A list that was put together in any order has the same characters.
void forget_order(std::optional<std::string>& value, const Noise& noise) {
  if (noise.has_lists && value && !to_number(*value)) std::sort(value->begin(), value->end());
}

/// `key_of` gives a column's key in `varying`.
template <typename Map, typename KeyOf>
Values comparable(Values row, const Noise& noise, const Map& varying, const KeyOf& key_of) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (const auto parts = varying.find(key_of(column)); parts != varying.end())
      parts->second.mask(row[column]);
    forget_order(row[column], noise);
  }
  return row;
}

RowSet comparable_rows(std::size_t program, const Step& step, const Noise& noise) {
  RowSet rows;
  for (const Values& row : step.rows.rows) {
    rows.push_back(comparable(row, noise, noise.results, [&](std::size_t column) {
      return std::tuple(program, step.number, column);
    }));
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

std::optional<OutcomeDifference> difference_in_results(std::size_t program, std::size_t connection,
                                                       const Play& play, const Play& reference,
                                                       const Noise& noise) {
  const std::vector<std::size_t> own = kept_steps(play, connection);
  const std::vector<std::size_t> expected = kept_steps(reference, connection);
  if (const Ending& ending = reference.endings[connection]; ending.kind == Ending::Kind::failed) {
    for (std::size_t i = expected.size(); i < own.size(); ++i) {
      if (play.steps[own[i]].number == reference.steps[ending.step].number)
        return OutcomeDifference{own[i], ending.step};
    }
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    const Step& step = play.steps[own[i]];
    if (i == expected.size() || reference.steps[expected[i]].number != step.number)
      return OutcomeDifference{own[i]};
    if (!has_same_result(program, step, reference.steps[expected[i]], noise))
      return OutcomeDifference{own[i], expected[i]};
  }
  if (expected.size() > own.size()) return OutcomeDifference{play.endings[connection].step};
  return std::nullopt;
}

const TableChanges& changes_to(std::int64_t table, const Play& play) {
  static const TableChanges none;
  const auto found = play.changes.find(table);
  return found == play.changes.end() ? none : found->second;
}

std::set<std::int64_t> tables_of(const Play& first, const Play& second) {
  std::set<std::int64_t> tables;
  for (const Play* play : {&first, &second}) {
    for (const auto& entry : play->changes) tables.insert(entry.first);
  }
  return tables;
}

std::optional<OutcomeDifference> difference_in_table(std::int64_t table, const Play& play,
                                                     const Play& reference, const Noise& noise) {
  // How many more of each row the play leaves than the reference, with one of them as it is.
  std::map<Values, std::pair<int, const Values*>> balances;
  const auto count = [&](const std::vector<TableChanges::Version>& versions, int sign) {
    for (const TableChanges::Version& version : versions) {
      auto& balance = balances[noise.masked(table, version.values)];
      balance = {balance.first + sign, &version.values};
    }
  };
  count(changes_to(table, play).removed, -1);
  count(changes_to(table, reference).removed, 1);
  count(changes_to(table, play).added, 1);
  count(changes_to(table, reference).added, -1);
  OutcomeDifference found{std::nullopt, std::nullopt, table};
  for (const auto& entry : balances) {
    const auto& [balance, row] = entry.second;
    if (balance != 0) (balance > 0 ? found.rows : found.expected_rows).push_back(*row);
  }
  if (found.rows.empty() && found.expected_rows.empty()) return std::nullopt;
  return found;
}

/// Calls `add` for each column whose values differ, with those of both.
template <typename Add>
void find_varying(const RowSet& first, const RowSet& second, const Noise& noise, const Add& add) {
  if (first.size() != second.size()) return;
  const auto column_of = [&](const RowSet& rows, std::size_t column) {
    Values values;
    for (const Values& row : rows)
      values.push_back(column < row.size() ? row[column] : std::nullopt);
    return values;
  };
  const auto in_any_order = [&](Values values) {
    for (std::optional<std::string>& value : values) forget_order(value, noise);
    std::sort(values.begin(), values.end());
    return values;
  };
  std::size_t width = 0;
  for (const Values& row : first) width = std::max(width, row.size());
  for (std::size_t column = 0; column < width; ++column) {
    const Values some = column_of(first, column);
    const Values others = column_of(second, column);
    if (in_any_order(some) != in_any_order(others)) add(column, some, others);
  }
}

RowSet rows_of(const std::vector<TableChanges::Version>& versions) {
  RowSet rows;
  for (const TableChanges::Version& version : versions) rows.push_back(version.values);
  return rows;
}

}  // namespace

void Noise::add(const Noise& other) {
  for (const auto& [key, parts] : other.results) results[key].add(parts);
  for (const auto& [key, parts] : other.tables) tables[key].add(parts);
  unexplained.insert(other.unexplained.begin(), other.unexplained.end());
  picked_tables.insert(other.picked_tables.begin(), other.picked_tables.end());
  has_lists |= other.has_lists;
}

Values Noise::masked(std::int64_t table, const Values& row) const {
  return comparable(row, *this, tables,
                    [&](std::size_t column) { return TableColumn(table, column); });
}

std::vector<std::size_t> kept_steps(const Play& play, std::size_t connection) {
  std::vector<std::size_t> steps;
  for (std::size_t i = 0; i < play.steps.size(); ++i) {
    if (play.steps[i].connection == connection && play.steps[i].is_kept &&
        play.steps[i].is_compared)
      steps.push_back(i);
  }
  return steps;
}

bool has_same_result(std::size_t program, const Step& step, const Step& other, const Noise& noise) {
  return step.rows.rows == other.rows.rows ||
         comparable_rows(program, step, noise) == comparable_rows(program, other, noise);
}

std::vector<OutcomeDifference> table_differences(const Play& play, const Play& reference,
                                                 const Noise& noise) {
  std::vector<OutcomeDifference> differences;
  for (const std::int64_t table : tables_of(play, reference)) {
    if (auto found = difference_in_table(table, play, reference, noise))
      differences.push_back(std::move(*found));
  }
  return differences;
}

std::map<std::string, Rewrite> rewrites_in(const Play& play, std::int64_t table) {
  const TableChanges& changes = changes_to(table, play);
  std::map<std::string_view, const TableChanges::Write*> writes;
  for (const TableChanges::Write& write : changes.writes) {
    if (!write.from.empty()) writes[write.from] = &write;
  }
  std::map<std::string_view, const Values*> last;
  for (const TableChanges::Version& version : changes.added) last[version.place] = &version.values;
  std::map<std::string, Rewrite> rewrites;
  for (const TableChanges::Version& version : changes.removed) {
    Rewrite rewrite{&version.values};
    std::string_view place = version.place;
    while (const auto write = writes.extract(place)) {
      rewrite.writers.push_back(write.mapped()->connection);
      place = write.mapped()->to;
    }
    if (last.count(place) > 0) rewrite.last = last[place];
    rewrites[version.text] = std::move(rewrite);
  }
  return rewrites;
}

std::optional<OutcomeDifference> difference(const Trial& trial, const Order& survivors,
                                            const Play& play, const Play& reference,
                                            const Noise& noise) {
  std::optional<OutcomeDifference> first;
  for (const std::size_t connection : survivors) {
    const std::optional<OutcomeDifference> found = difference_in_results(
        trial.members[connection].program, connection, play, reference, noise);
    if (found && (!first || found->step < first->step)) first = found;
  }
  for (const std::int64_t table : tables_of(play, reference)) {
    if (!first) first = difference_in_table(table, play, reference, noise);
  }
  return first;
}

bool learn_noise(const Trial& trial, const Play& first, const Play& second, Noise& noise) {
  for (std::size_t connection = 0; connection < trial.size(); ++connection) {
    const std::vector<std::size_t> some = kept_steps(first, connection);
    const std::vector<std::size_t> others = kept_steps(second, connection);
    for (std::size_t i = 0; i < std::min(some.size(), others.size()); ++i) {
      const Step& step = first.steps[some[i]];
      if (step.number != second.steps[others[i]].number) break;
      find_varying(step.rows.rows, second.steps[others[i]].rows.rows, noise,
                   [&](std::size_t column, const Values& one, const Values& other) {
                     noise.results[{trial.members[connection].program, step.number, column}].learn(
                         one, other);
                   });
    }
  }
  for (const std::int64_t table : tables_of(first, second)) {
    const TableChanges& some = changes_to(table, first);
    const TableChanges& others = changes_to(table, second);
    std::set<std::size_t> picked;
    find_varying(rows_of(some.removed), rows_of(others.removed), noise,
                 [&](std::size_t column, const Values& one, const Values& other) {
                   noise.tables[{table, column}].learn(one, other);
                   noise.picked_tables.insert(table);
                   picked.insert(column);
                 });
    find_varying(rows_of(some.added), rows_of(others.added), noise,
                 [&](std::size_t column, const Values& one, const Values& other) {
                   if (!noise.tables[{table, column}].learn(one, other) && !some.removed.empty() &&
                       picked.count(column) == 0)
                     noise.unexplained.insert({table, column});
                 });
  }
  const Order survivors = first.survivors();
  const Order others = second.survivors();
  return std::is_permutation(survivors.begin(), survivors.end(), others.begin(), others.end()) &&
         !difference(trial, survivors, first, second, noise);
}

}  // namespace pgconc::explore
