#include "causes.hpp"

namespace pgconc::explore {
namespace {

Cause cause_of(Cause::Kind kind, const Tables& tables, const std::string& detail = "") {
  Cause cause{kind, tables, detail};
  cause.key = join({cause.harm(), join({tables.begin(), tables.end()}, ","), detail}, " ");
  if (kind == Cause::Kind::missing_rows) cause.key += "missing";
  return cause;
}

Tables tables_changed_by(const Play& play, const Catalog& catalog) {
  Tables tables;
  for (const auto& entry : play.changes) tables.insert(catalog.tables.at(entry.first).root);
  return tables;
}

Tables first_with_any(std::initializer_list<Tables> choices) {
  for (const Tables& tables : choices) {
    if (!tables.empty()) return tables;
  }
  return {};
}

/// The tables on which the transactions wait.
Cause cause_of_deadlock(const Race& race, const Mix& mix) {
  Tables tables;
  for (const std::size_t index : race.play.deadlock) {
    const Step& step = race.play.steps[index];
    const Footprint& holder =
        mix.operation(race.trial, step.blocked_by.value_or(step.connection)).footprint;
    // A commit waits in the check of a deferred constraint.
    const Footprint& own = step.statement == nullptr || step.ends_transaction()
                               ? mix.operation(race.trial, step.connection).footprint
                               : mix.footprint_of(race.trial, step);
    tables.merge(first_with_any(
        {common_to(own.writes, holder.writes), common_to(own.all(), holder.writes), own.writes}));
  }
  return cause_of(Cause::Kind::deadlock, tables);
}

Cause cause_of_error(const Race& race, const Mix& mix) {
  const Step& step = race.play.steps[race.step];
  const Footprint& own = mix.footprint_of(race.trial, step);
  const Tables& written = mix.operation(race.trial, step.connection).footprint.writes;
  return cause_of(Cause::Kind::error, first_with_any({own.writes, own.reads, written}),
                  step.sqlstate);
}

/// Whether its latest read of a column still gave that value.
bool last_saw(const Race& race, const Mix& mix, std::size_t connection, const WatchedTable& table,
              std::size_t column, const std::optional<std::string>& value) {
  for (auto step = race.play.steps.rbegin(); step != race.play.steps.rend(); ++step) {
    const std::vector<db::Rows::Column>& columns = step->rows.columns;
    const auto own = std::find_if(columns.begin(), columns.end(), [&](const auto& each) {
      return each.name == table.columns[column].name;
    });
    if (step->connection != connection || own == columns.end() ||
        step->statement->facts.back().changes_rows ||
        mix.footprint_of(race.trial, *step).reads.count(table.root) == 0)
      continue;
    const auto position = static_cast<std::size_t>(own - columns.begin());
    return any_of(step->rows.rows, [&](const Values& row) {
      return position < row.size() && row[position] == value;
    });
  }
  return false;
}

/// One that has written, and would not have in that order.
std::optional<std::size_t> overstepper(const Play& play, const Race::Departure& departure) {
  for (const std::size_t each : departure.order) {
    const Ending& serial = departure.reference->endings[each];
    if (play.endings[each].wrote && (!serial.wrote || serial.kind != play.endings[each].kind ||
                                     serial.answer != play.endings[each].answer))
      return each;
  }
  return std::nullopt;
}

/// An update is lost if a column ends as the last writer leaves it when alone, though an earlier
/// one changes it. Besides, no serial order leaves it so, or the old value was read and put back.
std::optional<std::size_t> lost_column(
    const Race& race, std::int64_t table, const Mix& mix, const Noise& noise,
    const std::function<std::shared_ptr<const Play>(std::size_t)>& alone) {
  std::map<std::shared_ptr<const Play>, std::map<std::string, Rewrite>> others;
  for (const auto& entry : rewrites_in(race.play, table)) {
    const Rewrite& row = entry.second;
    if (row.last == nullptr || row.writers.empty() || row.writers.front() == row.writers.back())
      continue;
    // Then the fault is that it wrote at all.
    if (any_of(race.departures, [&](const Race::Departure& departure) {
          return overstepper(race.play, departure) == row.writers.back();
        }))
      continue;
    const Values first = noise.masked(table, *row.first);
    const auto left_by = [&](const std::shared_ptr<const Play>& play) {
      if (others.count(play) == 0) others[play] = rewrites_in(*play, table);
      const auto same = others[play].find(entry.first);
      if (same == others[play].end()) return first;
      return same->second.last ? noise.masked(table, *same->second.last) : Values(first.size());
    };
    const Values last = noise.masked(table, *row.last);
    const Values of_earlier = left_by(alone(row.writers.front()));
    const Values of_later = left_by(alone(row.writers.back()));
    for (std::size_t column = 0; column < last.size(); ++column) {
      const auto leaves_it_so = [&](const Race::Departure& departure) {
        return left_by(departure.reference)[column] == last[column];
      };
      if (last[column] != of_later[column] || of_earlier[column] == first[column]) continue;
      // One that writes the same after the other has not put back what it read.
      const auto is_blind = [&](const Race::Departure& departure) {
        return departure.order.back() == row.writers.back() && leaves_it_so(departure);
      };
      if (none_of(race.departures, leaves_it_so) ||
          (last[column] == first[column] && none_of(race.departures, is_blind) &&
           last_saw(race, mix, row.writers.back(), mix.catalog.tables.at(table), column,
                    first[column])))
        return column;
    }
  }
  return std::nullopt;
}

/// The first that differs, and is no id. Empty if the rows are more or fewer.
std::string differing_column(const OutcomeDifference& difference, const Catalog& catalog,
                             const Noise& noise) {
  const std::int64_t number = difference.table.value_or(0);
  const std::vector<WatchedTable::Column>& columns = catalog.tables.at(number).columns;
  const auto values_in = [&](const std::vector<Values>& rows, std::size_t column) {
    std::multiset<std::optional<std::string>> values;
    for (const Values& row : rows) values.insert(noise.masked(number, row)[column]);
    return values;
  };
  if (difference.rows.size() != difference.expected_rows.size()) return {};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].is_id &&
        values_in(difference.rows, i) != values_in(difference.expected_rows, i))
      return columns[i].name;
  }
  return {};
}

/// Likewise, among the rows that were there at first and that both have updated.
std::string differing_column(const Play& play, const Play& reference, std::int64_t table,
                             const Catalog& catalog, const Noise& noise) {
  const std::map<std::string, Rewrite> expected = rewrites_in(reference, table);
  for (const auto& [first, own] : rewrites_in(play, table)) {
    const auto other = expected.find(first);
    if (other == expected.end() || own.last == nullptr || other->second.last == nullptr) continue;
    std::string column =
        differing_column({{}, {}, table, {*own.last}, {*other->second.last}}, catalog, noise);
    if (!column.empty()) return column;
  }
  return {};
}

/// If each serial order stops some script, the tables that it read last. Those are its guard.
Tables guarded_tables(const Race& race, const Mix& mix) {
  const Tables changed = tables_changed_by(race.play, mix.catalog);
  Tables tables;
  for (const Race::Departure& departure : race.departures) {
    const std::optional<std::size_t> stopped = overstepper(race.play, departure);
    if (!stopped) return {};
    if (race.misread) {
      const Step& guard = race.play.steps[*race.misread];
      tables.merge(common_to(mix.footprint_of(race.trial, guard).all(), changed));
      continue;
    }
    const std::vector<Step>& steps = departure.reference->steps;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      if (step->connection != *stopped) continue;
      const Footprint& own = mix.footprint_of(race.trial, *step);
      Tables read = first_with_any({common_to(own.writes, changed), common_to(own.reads, changed)});
      if (read.empty()) continue;
      tables.merge(read);
      break;
    }
  }
  return tables;
}

/// It is judged by the serial order that leaves the most tables as the play does.
Cause cause_of_anomaly(const Race& race, const Mix& mix, const Noise& noise) {
  const Tables stale = first_with_any({guarded_tables(race, mix), tables_at_fault(race, mix)});
  std::optional<std::vector<OutcomeDifference>> fewest;
  const Play* nearest = nullptr;
  for (const Race::Departure& departure : race.departures) {
    auto differences = table_differences(race.play, *departure.reference, noise);
    if (differences.empty() && !overstepper(race.play, departure))
      return cause_of(Cause::Kind::stale_read, stale);
    // Which order is tried first must not decide between equals.
    const auto rank = [](const std::vector<OutcomeDifference>& each) {
      return std::pair(each.size(), each.empty() ? std::nullopt : each.front().table);
    };
    if (!fewest || rank(differences) < rank(*fewest)) {
      fewest = std::move(differences);
      nearest = departure.reference.get();
    }
  }
  if (!fewest || fewest->empty()) return cause_of(Cause::Kind::granted_twice, stale);
  const auto root_of = [&](const OutcomeDifference& each) {
    return mix.catalog.tables.at(each.table.value_or(0)).root;
  };
  // Where the rows that were misread are wrong too, the rest only follows from that.
  const auto* misread =
      first_where(*fewest, [&](const auto& each) { return stale.count(root_of(each)) > 0; });
  const OutcomeDifference& worst = misread != nullptr ? *misread : fewest->front();
  const std::string column =
      worst.rows.size() < worst.expected_rows.size()
          ? differing_column(race.play, *nearest, worst.table.value_or(0), mix.catalog, noise)
          : differing_column(worst, mix.catalog, noise);
  Cause::Kind kind = Cause::Kind::wrong_rows;
  if (worst.rows.size() > worst.expected_rows.size()) kind = Cause::Kind::extra_rows;
  if (worst.rows.empty() && column.empty()) kind = Cause::Kind::missing_rows;
  Cause cause = cause_of(kind, {root_of(worst)}, column);
  cause.misread = stale;
  if (misread == nullptr) {
    for (const OutcomeDifference& each : *fewest) cause.tables.insert(root_of(each));
  }
  return cause;
}

/// Without the columns that have the name of one that varies in a table of the statement.
std::multiset<Values> steady_rows(const Step& step, const Catalog& catalog, const Noise& noise) {
  std::set<std::string> varying;
  for (const auto& entry : noise.tables) {
    const WatchedTable& table = catalog.tables.at(entry.first.first);
    if (step.statement->footprint.reads.count(table.root) > 0)
      varying.insert(table.columns[entry.first.second].name);
  }
  std::multiset<Values> rows;
  for (Values row : step.rows.rows) {
    for (std::size_t i = 0; i < std::min(row.size(), step.rows.columns.size()); ++i) {
      if (varying.count(step.rows.columns[i].name) > 0) row[i].reset();
    }
    rows.insert(std::move(row));
  }
  return rows;
}

bool runs_whole(const Play& play, std::size_t connection) {
  const auto first = std::find(play.moves.begin(), play.moves.end(), connection);
  const auto others =
      std::find_if(first, play.moves.end(), [&](std::size_t mover) { return mover != connection; });
  return std::find(others, play.moves.end(), connection) == play.moves.end();
}

bool reads_twice(const Play& play, std::size_t connection) {
  int queries = 0;
  for (const std::size_t index : kept_steps(play, connection)) {
    const Step& step = play.steps[index];
    queries += step.statement->calls_routines ? 2 : step.rows.columns.empty() ? 0 : 1;
  }
  return queries > 1;
}

}  // namespace

std::string Cause::harm() const {
  if (is_wrong_data()) return "wrong_data";
  return kind == Kind::deadlock ? "deadlock" : kind == Kind::error ? "error" : "stale_read";
}

std::vector<Cause> causes_of(const Race& race, const Mix& mix, const Noise& noise,
                             const std::function<std::shared_ptr<const Play>(std::size_t)>& alone) {
  if (race.kind == Race::Kind::deadlock) return {cause_of_deadlock(race, mix)};
  if (race.kind == Race::Kind::error) return {cause_of_error(race, mix)};
  if (race.departures.empty()) {
    Cause cause = cause_of(Cause::Kind::failed_check, {}, race.play.failed_check);
    cause.tables = tables_changed_by(race.play, mix.catalog);
    return {cause};
  }
  std::vector<Cause> causes;
  for (const auto& entry : race.play.changes) {
    const WatchedTable& table = mix.catalog.tables.at(entry.first);
    if (const auto column = lost_column(race, entry.first, mix, noise, alone))
      causes.push_back(
          cause_of(Cause::Kind::lost_update, {table.root}, table.columns[*column].name));
  }
  Tables guarded = guarded_tables(race, mix);
  for (const Cause& lost : causes) {
    if (!common_to(lost.tables, guarded).empty()) guarded.clear();
  }
  if (causes.empty() || !guarded.empty()) causes.push_back(cause_of_anomaly(race, mix, noise));
  return causes;
}

std::optional<std::size_t> first_misread(const Race& race, const Mix& mix, const Noise& noise) {
  const Tables changed = tables_changed_by(race.play, mix.catalog);
  for (std::size_t i = 0; i < race.play.steps.size() && !race.departures.empty(); ++i) {
    const Step& step = race.play.steps[i];
    if (step.is_compared) continue;
    const Tables tables = common_to(mix.footprint_of(race.trial, step).all(), changed);
    const Step* const other =
        first_where(race.departures.front().reference->steps, [&](const Step& each) {
          return each.connection == step.connection && each.number == step.number;
        });
    if (tables.empty() || other == nullptr) continue;
    if (step.tags != other->tags ||
        steady_rows(step, mix.catalog, noise) != steady_rows(*other, mix.catalog, noise))
      return i;
  }
  return std::nullopt;
}

std::string plain_name_of(const Race& anomaly, const Mix& mix) {
  const Play& play = anomaly.play;
  if (anomaly.departures.empty()) return "failed check";
  if (anomaly.causes.front().kind == Cause::Kind::lost_update) return "lost update";
  const bool shares_row =
      !common_to(tables_with_shared_rows(play, mix.catalog), tables_at_fault(anomaly, mix)).empty();
  const Order survivors = play.survivors();
  Order readers;
  std::copy_if(survivors.begin(), survivors.end(), std::back_inserter(readers),
               [&](std::size_t connection) { return !play.endings[connection].wrote; });
  // A reader that nobody interrupts sees one state, but one that never should have been.
  if (survivors.size() > 2 && readers.size() == 1 && runs_whole(play, readers.front()))
    return shares_row ? "" : "read-only anomaly";
  if (readers.size() == 1) return reads_twice(play, readers.front()) ? "read skew" : "";
  // In each order, the second would have read what the first wrote.
  const auto second_misses_first = [&](const Race::Departure& departure) {
    return departure.difference.table ||
           play.steps[departure.difference.step.value_or(0)].connection == departure.order.back();
  };
  const bool is_skew = survivors.size() == 2 && readers.empty() && !shares_row &&
                       all_of(anomaly.departures, second_misses_first);
  return is_skew ? "write skew" : "";
}

Tables tables_at_fault(const Race& anomaly, const Mix& mix) {
  const Tables changed = tables_changed_by(anomaly.play, mix.catalog);
  Tables tables;
  for (const Race::Departure& departure : anomaly.departures) {
    const OutcomeDifference& difference = departure.difference;
    const std::optional<std::size_t> step = anomaly.misread ? anomaly.misread : difference.step;
    if (!step && difference.table) tables.insert(mix.catalog.tables.at(*difference.table).root);
    if (!step) continue;
    const Footprint& own = mix.footprint_of(anomaly.trial, anomaly.play.steps[*step]);
    tables.merge(first_with_any({common_to(own.writes, changed), common_to(own.reads, changed)}));
  }
  return first_with_any({tables, changed});
}

Tables tables_with_shared_rows(const Play& play, const Catalog& catalog) {
  Tables tables;
  for (const auto& [table, changes] : play.changes) {
    std::map<std::string_view, std::size_t> writers;
    for (const TableChanges::Write& write : changes.writes) {
      if (!write.to.empty()) writers[write.to] = write.connection;
    }
    for (const TableChanges::Write& write : changes.writes) {
      const auto earlier = writers.find(write.from);
      if (earlier != writers.end() && earlier->second != write.connection)
        tables.insert(catalog.tables.at(table).root);
    }
  }
  return tables;
}

}  // namespace pgconc::explore
