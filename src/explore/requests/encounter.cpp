#include "encounter.hpp"

namespace pgconc::explore {
namespace {

enum class Visibility : std::uint8_t { none, by_own_id, possible, certain };

/// `wanted` may be a list: {1,2}.
bool is_among(const std::optional<std::string>& value, const std::optional<std::string>& wanted) {
  if (!value || !wanted || *value == *wanted) return value && wanted;
  if (!starts_with(*wanted, "{")) return false;
  const std::string list = "," + replace_all(wanted->substr(1, wanted->size() - 2), "\"", "") + ",";
  return has_text(list, "," + *value + ",");
}

/// Whether the statement would see that version of a row. `place` gets the value that it goes by.
Visibility visibility_of(const Values& row, const WatchedTable& table, const Replay::Access& access,
                         std::string& place) {
  const RequestStatement& form = *access.form;
  const auto reads_it = [&](const sql::Facts& facts) {
    return facts.mentions(table.root) &&
           (facts.kind != sql::Facts::Kind::insert || facts.has_query || facts.upserts);
  };
  if (none_of(form.facts, reads_it))
    return form.footprint.is_opaque ? Visibility::possible : Visibility::none;
  Visibility found = Visibility::possible;
  for (const RequestStatement::Lookup& lookup : form.lookups) {
    const WatchedTable::Column* const column =
        first_where(table.columns, [&](const auto& each) { return each.name == lookup.column; });
    // Other values may be spelt in another way than the server's.
    if (column == nullptr || (!lookup.table.empty() && lookup.table != table.root) ||
        (!column->is_id && !column->is_unique && !column->is_text) ||
        lookup.value >= access.values.size())
      continue;
    const std::optional<std::string>& value = row[column - table.columns.data()];
    if (!is_among(value, access.values[lookup.value])) return Visibility::none;
    if (found == Visibility::possible) place = *value;
    if (found != Visibility::by_own_id)
      found = column->is_key && !column->is_text ? Visibility::by_own_id : Visibility::certain;
  }
  if (found != Visibility::possible || form.lookups.empty()) return found;
  // A join, which its result shows to have had the row or not.
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (table.columns[i].is_key && row[i] &&
        access.returned.count({table.columns[i].name, *row[i]}) > 0)
      return Visibility::certain;
  }
  return Visibility::possible;
}

bool is_real(const Timeline::Change& change, const Noise& noise) {
  return !change.before || !change.after ||
         noise.masked(change.table, *change.before) != noise.masked(change.table, *change.after);
}

bool changes_only_numbers(const Timeline::Change& change, const WatchedTable& table,
                          const Noise& noise) {
  if (!change.before || !change.after) return false;
  const Values before = noise.masked(change.table, *change.before);
  const Values after = noise.masked(change.table, *change.after);
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i] != after[i] &&
        (table.columns[i].is_text || table.columns[i].is_id || !to_number(after[i].value_or(""))))
      return false;
  }
  return true;
}

using RowLock = std::pair<std::string, Values>;

/// The tables and the values of its lookups, in their order.
std::vector<RowLock> row_locks_of(const Replay& request) {
  std::vector<RowLock> locks;
  for (const Replay::Access& access : request.accesses) {
    Values values;
    for (const RequestStatement::Lookup& lookup : access.form->lookups) {
      if (lookup.value < access.values.size()) values.push_back(access.values[lookup.value]);
    }
    for (const std::string& table : access.form->footprint.writes) {
      if (table == advisory_locks) values = access.values;
      if (!values.empty()) add_once(locks, {table, values});
    }
  }
  return locks;
}

}  // namespace

Encounter::Encounter(const Replay& one, const Replay& other, const Catalog& catalog,
                     const Noise& noise)
    : requests{&one, &other} {
  for (const auto& [writer, reader] : {std::pair(&one, &other), {&other, &one}}) {
    for (const Timeline::Change& change : writer->changes) {
      if (!is_real(change, noise)) continue;
      const WatchedTable& table = catalog.tables.at(change.table);
      const auto* const same = first_where(
          reader->changes, [&](const Timeline::Change& each) { return each.row == change.row; });
      if (same != nullptr) certain.insert(table.root);
      shares_row |= same != nullptr;
      if (same != nullptr && writer->number < reader->number &&
          changes_only_numbers(change, table, noise) && changes_only_numbers(*same, table, noise))
        counters.push_back(change.row);
      for (const Replay::Access& access : reader->accesses) {
        Visibility seen = Visibility::none;
        for (const std::optional<Values>* row : {&change.before, &change.after}) {
          if (*row) seen = std::max(seen, visibility_of(**row, table, access, meeting_place));
        }
        if (seen == Visibility::by_own_id && !change.before) {
          depends |= writer->number < reader->number;
        } else if (seen != Visibility::none) {
          (seen == Visibility::possible ? possible : certain).insert(table.root);
        }
      }
    }
  }
  const std::vector<RowLock> some = row_locks_of(one);
  const std::vector<RowLock> others = row_locks_of(other);
  std::size_t latest = 0;
  for (const RowLock& lock : some) {
    const std::size_t position = position_in(others, lock);
    if (position == others.size()) continue;
    crosses |= position < std::exchange(latest, position);
    if (crosses ||
        one.footprint.locks.count(lock.first) + other.footprint.locks.count(lock.first) > 0)
      certain.insert(lock.first);
  }
}

void rank(std::vector<Encounter>& encounters) {
  const auto promise = [](const Encounter& each) {
    return std::tuple(each.depends, each.certain.empty(), !each.crosses,
                      !each.later().precedes_refusal, SIZE_MAX - each.certain.size(),
                      each.later().number - each.earlier().number);
  };
  sort_by(encounters, promise);
  std::map<std::tuple<Tables, bool, bool>, int> ways;
  std::map<std::pair<bool, std::string>, int> places;
  std::multimap<std::tuple<bool, bool, int, int>, Encounter> ranked;
  for (Encounter& each : encounters) {
    const int turn_of_way = ways[{each.certain, each.shares_row, each.crosses}]++;
    const int turn_of_place = places[{each.shares_row, each.meeting_place}]++;
    const std::tuple key(each.depends, each.certain.empty(), std::min(turn_of_way, 1),
                         turn_of_place);
    ranked.emplace(key, std::move(each));
  }
  encounters.clear();
  for (auto& entry : ranked) encounters.push_back(std::move(entry.second));
}

}  // namespace pgconc::explore
