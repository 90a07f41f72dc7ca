#include "row_history.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cmath>
#include <ctime>

namespace pgconc::explore {
namespace {

/// A younger recording stays as it is, since a request may carry one of its clocks.
constexpr std::int64_t least_age = 300;
/// Between a request's arrival and its reading of the clock.
constexpr std::int64_t most_delay = 3;

/// Of a table with no primary key, all of the row.
Values key_of(const WatchedTable& table, const Values& row) {
  Values key;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (table.columns[i].is_key) key.push_back(row[i]);
  }
  return key.empty() ? row : key;
}

/// The present versions of the rows that `samples`, as SQL strings, are versions of.
std::string finding_sql(const WatchedTable& table, const Strings& samples) {
  Strings own;
  Strings wanted;
  for (const WatchedTable::Column& column : table.columns) {
    if (!column.is_key) continue;
    own.push_back("t." + db::quote_name(column.name));
    wanted.push_back("(saved)." + db::quote_name(column.name));
  }
  return fmt::format(
      "SELECT t.ctid, (t.*)::text FROM ONLY {} t WHERE ({}) IN (SELECT {} FROM (SELECT sample::{} "
      "FROM unnest(ARRAY[{}]::text[]) sample OFFSET 0) s (saved))",
      table.name, own.empty() ? "(t.*)::text" : join(own, ", "),
      own.empty() ? "saved::text" : join(wanted, ", "), table.row_type, join(samples, ","));
}

}  // namespace

/// A clock is the time of its request, give or take whole minutes. What a user typed is rarely so.
std::string RowHistory::with_clocks_moved(std::string row, std::optional<std::int64_t> written_at) {
  constexpr std::size_t length = std::string_view("2025-03-01 14:00:00").size();
  for (std::size_t at = 0; age_ >= least_age && (at = row.find("20", at)) != row.npos; ++at) {
    std::tm fields{};
    if (strptime(&row[at], "%F %T", &fields) != &row[at] + length) continue;
    const std::string text = row.substr(at, length);
    const std::int64_t seconds = timegm(&fields);
    const bool is_round = fields.tm_sec == 0 && row[at + length] != '.';
    const bool is_clock =
        written_at && !is_round && ((seconds - *written_at) % 60 + 60) % 60 <= most_delay;
    const std::string moved =
        is_clock ? fmt::format("{:%F %T}", fmt::gmtime(seconds + age_)) : text;
    row.replace(at, length, clocks_.emplace(text, moved).first->second);
    at += length - 1;
  }
  return row;
}

std::vector<RowHistory::Change> RowHistory::add(const app::RecordedRequest& request) {
  if (requests_ == 0) age_ = std::time(nullptr) - request.time;
  add(request.earlier_changes, 2 * requests_ + 1, request.time);
  return add(request.changes, 2 * ++requests_, request.time);
}

std::vector<RowHistory::Change> RowHistory::add(const std::vector<app::RowChanges>& changes,
                                                std::size_t time, std::int64_t clock) {
  std::map<std::size_t, Change> by_row;
  for (const app::RowChanges& each : changes) {
    const auto* const entry = first_where(
        catalog_.tables, [&](const auto& table) { return table.second.name == each.table; });
    if (entry == nullptr) {
      throw UsageError(fmt::format(
          "the recording changed the table {}, which the dump lacks; record again", each.table));
    }
    const auto note = [&](const std::string& recorded, bool is_new) {
      std::string text = with_clocks_moved(recorded, is_new ? std::optional(clock) : std::nullopt);
      Values values = columns_of(text, entry->second.columns.size());
      const auto [known, is_first] =
          by_key_.emplace(std::pair(entry->first, key_of(entry->second, values)), rows_.size());
      if (is_first) rows_.push_back({entry->first, {{0, is_new ? Version() : text}}});
      rows_[known->second].versions[time] = is_new ? Version(std::move(text)) : Version();
      Change& change =
          by_row.emplace(known->second, Change{known->second, entry->first}).first->second;
      (is_new ? change.after : change.before) = std::move(values);
    };
    for (const std::string& row : each.removed) note(row, false);
    for (const std::string& row : each.added) note(row, true);
  }
  std::vector<Change> all;
  all.reserve(by_row.size());
  for (auto& entry : by_row) {
    const Change& change = all.emplace_back(std::move(entry.second));
    for (std::size_t i = 0; change.before && change.after && i < change.after->size(); ++i) {
      if ((*change.before)[i] != (*change.after)[i]) updated_columns_.emplace(change.table, i);
    }
  }
  return all;
}

RowHistory::State RowHistory::before(std::size_t request, bool with_earlier_changes) const {
  State state;
  for (const Row& row : rows_)
    state.push_back(&row.at(2 * request + (with_earlier_changes ? 1 : 0)).second);
  return state;
}

RowHistory::State RowHistory::joined(
    std::size_t earlier, std::size_t later,
    const std::function<bool(std::int64_t, const Values&)>& takes) const {
  State state = before(earlier);
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const Row& row = rows_[i];
    const Version& added = row.at(2 * later + 1).second;
    if (!*state[i] && added && row.versions.count(2 * earlier + 2) == 0 &&
        takes(row.table, columns_of(*added, catalog_.tables.at(row.table).columns.size())))
      state[i] = &added;
  }
  return state;
}

RowHistory::State RowHistory::undone(std::size_t earlier, std::size_t later,
                                     const std::set<std::string>& tables) const {
  State state;
  for (const Row& row : rows_) {
    const auto& [time, version] = row.at(2 * later + 1);
    const bool is_undone =
        time == 2 * earlier + 2 || tables.count(catalog_.tables.at(row.table).root) > 0;
    state.push_back(is_undone ? &row.at(2 * earlier + 1).second : &version);
  }
  return state;
}

const RowHistory::Version* RowHistory::with_room_for_one(const Change& earlier,
                                                         const Change& later) {
  Strings columns;
  for (std::size_t i = 0; i < later.before->size(); ++i) {
    const auto number = [i](const std::optional<Values>& row) {
      // A counter may start as NULL.
      return to_integer((*row)[i].value_or("0"));
    };
    std::optional<std::string> value = (*later.before)[i];
    if (number(earlier.before) && number(earlier.after) && number(later.before) &&
        number(later.after)) {
      const auto step = [&](const Change& change) {
        return static_cast<double>(*number(change.after)) -
               static_cast<double>(*number(change.before));
      };
      if (step(earlier) * step(later) > 0 && std::abs(step(earlier)) > std::abs(step(later)))
        value = fmt::format("{:.0f}", static_cast<double>(*number(later.after)) - step(earlier));
    }
    columns.push_back(
        value ? '"' + replace_all(replace_all(*value, "\\", "\\\\"), "\"", "\"\"") + '"' : "");
  }
  const MutexLock lock(mutex_);
  return &*invented_.emplace("(" + join(columns, ",") + ")").first;
}

bool RowHistory::reaches_limit(const Change& change) const {
  if (!change.before || !change.after) return false;
  const std::vector<WatchedTable::Column>& columns = catalog_.tables.at(change.table).columns;
  std::set<double> limits = {0};
  std::set<double> reached;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::optional<double> number = to_number((*change.after)[i].value_or(""));
    if (!number || columns[i].is_id) continue;
    if (updated_columns_.count({change.table, i}) == 0) limits.insert(*number);
    if ((*change.before)[i] != (*change.after)[i]) reached.insert(*number);
  }
  return any_of(reached, [&](double number) { return limits.count(number) > 0; });
}

bool RowHistory::move(const State& from, const State& to, db::Session& session,
                      ChangeLog& log) const {
  // What is there is undone, in favour of what is wanted.
  Changes changes;
  std::map<std::int64_t, Strings> samples;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (from[i] == to[i] || *from[i] == *to[i]) continue;
    const std::int64_t table = rows_[i].table;
    samples[table].push_back(db::quote(*from[i] ? **from[i] : **to[i]));
    if (!*to[i]) continue;
    changes[table].removed.push_back(
        {"", **to[i], columns_of(**to[i], catalog_.tables.at(table).columns.size())});
  }
  for (const auto& [number, own] : samples) {
    const WatchedTable& table = catalog_.tables.at(number);
    const db::Rows present = session.query(finding_sql(table, own));
    for (std::size_t i = 0; i < present.rows.size(); ++i) {
      changes[number].added.push_back({present.text(i), present.text(i, 1),
                                       columns_of(present.text(i, 1), table.columns.size())});
    }
  }
  return log.undo(changes);
}

}  // namespace pgconc::explore
