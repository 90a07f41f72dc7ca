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

/// Whether the request has that value in such a column, in a lookup or in a row that it wrote.
bool has_value(const Replay& request, const std::string& column,
               const std::optional<std::string>& wanted, const Catalog& catalog) {
  for (const Replay::Access& access : request.accesses) {
    for (const RequestStatement::Lookup& lookup : access.form->lookups) {
      if (lookup.column == column && is_among(access.value_of(lookup), wanted)) return true;
    }
  }
  return any_of(request.changes, [&](const RowHistory::Change& change) {
    const std::vector<WatchedTable::Column>& columns = catalog.tables.at(change.table).columns;
    const Values& row = change.after ? *change.after : *change.before;
    return any_of(columns, [&](const WatchedTable::Column& each) {
      return each.name == column && is_among(row[&each - columns.data()], wanted);
    });
  });
}

/// A version of a row, with the request that wrote it.
struct WrittenRow {
  const Values& values;
  std::int64_t table;
  const Replay& writer;
};

/// Whether the statement would see the row. `place` gets the value that it goes by.
Visibility visibility_of(const WrittenRow& row, const Replay::Access& access,
                         const Catalog& catalog, const Noise& noise, std::string& place) {
  const WatchedTable& table = catalog.tables.at(row.table);
  const RequestStatement& form = *access.form;
  const auto reads_it = [&](const sql::Facts& facts) {
    return facts.mentions(table.root) &&
           (facts.kind != sql::Facts::Kind::insert || facts.has_query || facts.upserts);
  };
  if (none_of(form.facts, reads_it))
    return form.footprint.is_opaque ? Visibility::possible : Visibility::none;
  Visibility found = Visibility::possible;
  bool is_elsewhere = false;  // it joins the table to rows that the writer has nothing to do with
  for (const RequestStatement::Lookup& lookup : form.lookups) {
    const WatchedTable::Column* const column =
        first_where(table.columns, [&](const auto& each) { return each.name == lookup.column; });
    if (column == nullptr || (!lookup.table.empty() && lookup.table != table.root)) {
      is_elsewhere |= ends_with(to_lower(lookup.column), "id") &&
                      !has_value(row.writer, lookup.column, access.value_of(lookup), catalog);
      continue;
    }
    // Other values may be spelt in another way than the server's.
    if (!column->is_id && !column->is_unique && !column->is_text) continue;
    if (const std::string wanted = access.value_of(lookup).value_or("");
        starts_with(wanted, "\\x") || wanted.size() > longest_whole_value)
      continue;
    const auto position = static_cast<std::size_t>(column - table.columns.data());
    if (!is_among(row.values[position], access.value_of(lookup))) return Visibility::none;
    if (found == Visibility::possible) place = *row.values[position];
    const bool is_made_up = column->is_unique && noise.tables.count({row.table, position}) > 0;
    if (found != Visibility::by_own_id)
      found = is_made_up ? Visibility::by_own_id : Visibility::certain;
  }
  if (found != Visibility::possible || form.lookups.empty()) return found;
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    if (table.columns[i].is_key && row.values[i] && !is_elsewhere &&
        access.returned.count({table.columns[i].name, *row.values[i]}) > 0)
      return Visibility::certain;
  }
  return is_elsewhere ? Visibility::none : Visibility::possible;
}

/// Then its request may have the row's id from there, and not from its client.
bool returns_reference_to(const Values& row, const WatchedTable& table,
                          const Replay::Access& access) {
  return any_of(access.returned, [&](const auto& cell) {
    return cell.first != "id" && any_of(table.columns, [&](const WatchedTable::Column& column) {
             return column.is_key && row[&column - table.columns.data()] == cell.second;
           });
  });
}

bool is_real(const RowHistory::Change& change, const Noise& noise) {
  return !change.before || !change.after ||
         noise.masked(change.table, *change.before) != noise.masked(change.table, *change.after);
}

bool changes_only_numbers(const RowHistory::Change& change, const WatchedTable& table,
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

using LockedRow = std::pair<std::string, Values>;

/// The tables and the values of its lookups, in their order.
std::vector<LockedRow> row_locks_of(const Replay& request) {
  std::vector<LockedRow> locks;
  for (const Replay::Access& access : request.accesses) {
    Values values;
    for (const RequestStatement::Lookup& lookup : access.form->lookups)
      values.push_back(access.value_of(lookup));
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
    for (const RowHistory::Change& change : writer->changes) {
      if (!is_real(change, noise)) continue;
      const WatchedTable& table = catalog.tables.at(change.table);
      const auto* const same = first_where(
          reader->changes, [&](const RowHistory::Change& each) { return each.row == change.row; });
      const auto add_way = [&, side = writer->course != reader->course ? writer->course
                                      : writer == &earlier()
                                          ? 0
                                          : 1](const RequestStatement* form, bool is_certain) {
        (is_certain ? certain : possible).insert(table.root);
        ways.emplace(side, change.table, change.before.has_value(), change.after.has_value(), form,
                     is_certain);
      };
      if (same != nullptr) add_way(nullptr, true);
      shares_row |= same != nullptr;
      if (same != nullptr) common_locks.insert(table.root);
      if (same != nullptr && writer->number < reader->number &&
          changes_only_numbers(change, table, noise) && changes_only_numbers(*same, table, noise))
        counters.emplace_back(&change, same);
      exhausts |= same != nullptr && writer == &later() && change.reaches_limit;
      bool is_known = change.before.has_value();
      for (const Replay::Access& access : reader->accesses) {
        Visibility seen = Visibility::none;
        for (const std::optional<Values>* row : {&change.before, &change.after}) {
          if (!*row) continue;
          seen = std::max(seen, visibility_of({**row, change.table, *writer}, access, catalog,
                                              noise, meeting_place));
        }
        if (seen == Visibility::by_own_id && !is_known) {
          depends |= writer->number < reader->number;
        } else if (seen != Visibility::none) {
          add_way(access.form, seen != Visibility::possible);
          is_known |= seen == Visibility::certain;
        }
        is_known = is_known || returns_reference_to(*change.after, table, access);
      }
    }
  }
  const std::vector<LockedRow> some = row_locks_of(one);
  const std::vector<LockedRow> others = row_locks_of(other);
  std::size_t latest = 0;
  for (const LockedRow& lock : some) {
    const std::size_t position = position_in(others, lock);
    if (position == others.size()) continue;
    common_locks.insert(lock.first);
    crosses |= position < std::exchange(latest, position);
    if (crosses ||
        one.footprint.locks.count(lock.first) + other.footprint.locks.count(lock.first) > 0)
      certain.insert(lock.first);
  }
}

bool Encounter::stands_for(const Encounter& other) const {
  const auto cast_of = [](const Encounter& each) {
    const auto [one, two] = each.requests;
    return std::tuple(std::min(one->course, two->course), std::max(one->course, two->course),
                      one == two);
  };
  return cast_of(*this) == cast_of(other) && common_locks == other.common_locks && !other.crosses &&
         exhausts >= other.exhausts && later().precedes_refusal >= other.later().precedes_refusal &&
         std::includes(certain.begin(), certain.end(), other.certain.begin(),
                       other.certain.end()) &&
         std::includes(ways.begin(), ways.end(), other.ways.begin(), other.ways.end());
}

bool looks_up(const Replay& request, std::int64_t table, const Values& row, const Catalog& catalog,
              const Noise& noise) {
  std::string place;
  return any_of(request.accesses, [&](const Replay::Access& access) {
    return visibility_of({row, table, request}, access, catalog, noise, place) ==
           Visibility::certain;
  });
}

void rank(std::vector<Encounter>& encounters) {
  const auto promise = [](const Encounter& each) {
    return std::tuple(each.certain.empty(), !each.exhausts && !each.later().precedes_refusal,
                      !each.crosses, SIZE_MAX - each.certain.size(),
                      each.later().number - each.earlier().number);
  };
  sort_by(encounters, promise);
  std::map<std::pair<bool, bool>, int> signs;
  std::map<std::pair<Tables, bool>, int> ways;
  std::map<std::pair<bool, std::string>, int> places;
  std::multimap<std::tuple<bool, bool, bool, int>, Encounter> ranked;
  for (Encounter& each : encounters) {
    const bool is_new_sign =
        signs[{each.crosses, each.exhausts}]++ == 0 && (each.crosses || each.exhausts);
    const bool is_new_way = ways[{each.certain, each.shares_row}]++ == 0;
    const std::tuple key(each.certain.empty(), !is_new_sign, !is_new_way,
                         places[{each.shares_row, each.meeting_place}]++);
    ranked.emplace(key, std::move(each));
  }
  encounters.clear();
  for (auto& entry : ranked) encounters.push_back(std::move(entry.second));
}

}  // namespace pgconc::explore
