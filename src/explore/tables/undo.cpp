#include "undo.hpp"

#include <fmt/core.h>

namespace pgconc::explore {
namespace {

/// The work on one table, as SQL strings.
struct Repairs {
  Strings places_to_delete;
  Strings places_to_update;
  Strings rows_to_update;
  Strings rows_to_insert;
};

/// A row is updated back where these columns are unchanged, and otherwise deleted and inserted.
/// Updating a unique column could collide midway, but deleting a key would set off its foreign
/// keys.
Values identity_of(const WatchedTable& table, const Values& row, bool skips_foreign_keys) {
  Values identity;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const WatchedTable::Column& column = table.columns[i];
    if (column.is_identity || (skips_foreign_keys ? column.is_unique : column.is_key))
      identity.push_back(row[i]);
  }
  return identity;
}

bool can_be_updated(const WatchedTable::Column& column) {
  return !column.is_generated && !column.is_identity;
}

Repairs repairs_of(const WatchedTable& table, const TableChanges& changes,
                   bool skips_foreign_keys) {
  Repairs repairs;
  std::multimap<Values, const TableChanges::Version*> present;
  for (const TableChanges::Version& version : changes.added)
    present.emplace(identity_of(table, version.values, skips_foreign_keys), &version);
  const bool updates = any_of(table.columns, can_be_updated);
  for (const TableChanges::Version& version : changes.removed) {
    const auto successor = present.find(identity_of(table, version.values, skips_foreign_keys));
    if (successor == present.end() || !updates) {
      repairs.rows_to_insert.push_back(db::quote(version.text));
      continue;
    }
    repairs.places_to_update.push_back(db::quote(successor->second->place));
    repairs.rows_to_update.push_back(db::quote(version.text));
    present.erase(successor);
  }
  for (const auto& entry : present)
    repairs.places_to_delete.push_back(db::quote(entry.second->place));
  return repairs;
}

class UndoWriter {
 public:
  void add(const WatchedTable& table, const Repairs& repairs) {
    Strings names;
    Strings values;
    Strings assignments;
    for (const WatchedTable::Column& column : table.columns) {
      if (column.is_generated) continue;
      names.push_back(db::quote_name(column.name));
      values.push_back("(saved.old)." + names.back());
      if (can_be_updated(column)) assignments.push_back(names.back() + " = " + values.back());
    }
    if (!repairs.places_to_delete.empty()) {
      add(fmt::format("DELETE FROM ONLY {} WHERE ctid = ANY ({})", table.name,
                      parameter(repairs.places_to_delete, "tid")),
          repairs.places_to_delete);
    }
    if (!repairs.rows_to_update.empty()) {
      const std::string places = parameter(repairs.places_to_update, "tid");
      add(fmt::format("UPDATE ONLY {0} AS target SET {1} FROM (SELECT place, old::{2} FROM "
                      "unnest({3}, {4}) AS u (place, old) OFFSET 0) AS saved (place, old) "
                      "WHERE target.ctid = saved.place",
                      table.name, join(assignments, ", "), table.row_type, places,
                      parameter(repairs.rows_to_update, "text")),
          repairs.rows_to_update);
    }
    if (!repairs.rows_to_insert.empty()) {
      add(fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM (SELECT old::{} "
                      "FROM unnest({}) AS old OFFSET 0) AS saved (old)",
                      table.name, join(names, ", "), join(values, ", "), table.row_type,
                      parameter(repairs.rows_to_insert, "text")),
          repairs.rows_to_insert);
    }
    undo_.triggers_off += table.triggers_off;
    undo_.triggers_on += table.triggers_on;
  }

  /// Each part runs when its count is needed, so a table's deletes come before its inserts.
  Undo finish() {
    undo_.arguments.push_back(std::to_string(undo_.rows));
    undo_.sql = fmt::format("WITH {} SELECT 1 / ({} = ${}::bigint)::int", join(parts_, ", "),
                            join(counts_, " + "), undo_.arguments.size());
    return std::move(undo_);
  }

 private:
  std::string parameter(const Strings& items, std::string_view type) {
    undo_.arguments.push_back(fmt::format("ARRAY[{}]::{}[]", join(items, ","), type));
    return fmt::format("${}::{}[]", undo_.arguments.size(), type);
  }

  void add(const std::string& statement, const Strings& rows) {
    counts_.push_back(fmt::format("(SELECT count(*) FROM pgconc_{})", parts_.size()));
    parts_.push_back(fmt::format("pgconc_{} AS ({} RETURNING 1)", parts_.size(), statement));
    undo_.rows += static_cast<std::int64_t>(rows.size());
  }

  Undo undo_;
  Strings parts_;
  Strings counts_;
};

}  // namespace

Undo undo_of(const Changes& changes, const Catalog& catalog, bool skips_foreign_keys) {
  UndoWriter writer;
  for (const auto& [number, changed] : changes) {
    const WatchedTable& table = catalog.tables.at(number);
    writer.add(table, repairs_of(table, changed, skips_foreign_keys));
  }
  return writer.finish();
}

}  // namespace pgconc::explore
