#include "change_log.hpp"

#include <fmt/core.h>

#include "inner_pauses.hpp"
#include "undo.hpp"

namespace pgconc::explore {
namespace {

/// Dead rows slow every scan down, and a vacuum of a small table is quick.
constexpr std::size_t most_garbage = 1000;
constexpr int most_pages_to_vacuum = 1000;
/// In one schedule. Each is kept in memory.
constexpr std::size_t most_writes = 200'000;

constexpr const char* log_table = "pgconc_explore.changes";
constexpr const char* schema_sql = R"(
    PREPARE pgconc_schema AS SELECT
      (SELECT sum(hashtext(concat(oid, relname, relnatts, CASE relkind WHEN 'm' THEN relfilenode END)))
       FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't' AND relname !~ 'pgconc_fix'),
      (SELECT sum(xmin::text::bigint) FROM pg_trigger WHERE tgname = 'pgconc_note_write'))";
/// A DELETE that puts such a table back would be refused.
constexpr const char* lacking_identity_sql = R"(
    SELECT string_agg(format('ALTER TABLE %s REPLICA IDENTITY FULL;', c.oid::regclass), '')
    FROM pg_publication p, pg_get_publication_tables(pubname) t JOIN pg_class c ON c.oid = t.relid
    WHERE CASE WHEN relkind = 'r' AND relreplident <> 'f'
               THEN pg_get_replica_identity_index(c.oid) IS NULL END)";

/// Whatever a script has set, a row must read back as it was.
constexpr const char* trigger_function = R"(
    CREATE FUNCTION pg_temp.pgconc_note_write() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog SET extra_float_digits = 3 SET DateStyle = ISO
    SET IntervalStyle = postgres AS {})";
/// At repeatable read it cannot see all the rows that a TRUNCATE removes, so it notes none.
constexpr const char* trigger_body = R"(
    BEGIN
      IF TG_OP = 'UPDATE' THEN
        INSERT INTO {0} VALUES (TG_ARGV[0], pg_backend_pid(), OLD.ctid, OLD::text, NEW.ctid, NEW::text);
      ELSIF TG_OP = 'INSERT' THEN
        INSERT INTO {0} VALUES (TG_ARGV[0], pg_backend_pid(), NULL, NULL, NEW.ctid, NEW::text);
      ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO {0} VALUES (TG_ARGV[0], pg_backend_pid(), OLD.ctid, OLD::text);
      ELSE
        INSERT INTO {0} VALUES (TG_ARGV[0], pg_backend_pid());
      END IF;
      RETURN NULL;
    END)";
/// ALWAYS, or a script could silence them with session_replication_role. The condition is a stop,
/// since the server tests it right after each row. A BEFORE trigger would take stronger row locks.
constexpr const char* triggers_sql = R"(
    CREATE TRIGGER pgconc_note_write AFTER INSERT OR UPDATE OR DELETE ON {0} FOR EACH ROW
      WHEN (pg_backend_pid() <> {2} AND NOT ({3}))
      EXECUTE FUNCTION pg_temp.pgconc_note_write({1});
    CREATE TRIGGER pgconc_note_truncate AFTER TRUNCATE ON {0}
      EXECUTE FUNCTION pg_temp.pgconc_note_write({1});
    ALTER TABLE ONLY {0} ENABLE ALWAYS TRIGGER pgconc_note_write,
      ENABLE ALWAYS TRIGGER pgconc_note_truncate;)";

void refuse_many(const db::Rows& rows) {
  if (rows.rows.size() <= most_writes) return;
  throw RunError(fmt::format("it changes more than {} rows, which is too many to compare",
                             with_commas(most_writes)));
}

}  // namespace

Values columns_of(std::string_view record, std::size_t count) {
  Values values(count);
  std::size_t column = 0;
  bool is_quoted = false;
  for (std::size_t at = 1; at + 1 < record.size() && column < count; ++at) {
    if (record[at] == ',' && !is_quoted) {
      ++column;
      continue;
    }
    std::optional<std::string>& value = values[column];
    if (!value) value.emplace();
    if (record[at] == '\\' || (is_quoted && record.substr(at, 2) == "\"\"")) {
      *value += record[++at];
    } else if (record[at] == '"') {
      is_quoted = !is_quoted;
    } else {
      *value += record[at];
    }
  }
  return values;
}

std::set<std::string> changed_columns(const WatchedTable& table, const TableChanges& changes) {
  const auto values_of = [](const std::vector<TableChanges::Version>& versions,
                            std::size_t column) {
    std::multiset<std::optional<std::string>> values;
    for (const TableChanges::Version& version : versions) values.insert(version.values[column]);
    return values;
  };
  std::set<std::string> names;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (values_of(changes.removed, column) != values_of(changes.added, column))
      names.insert(table.columns[column].name);
  }
  return names;
}

Changes combined(Changes earlier, const Changes& later) {
  for (const auto& [table, changes] : later) {
    TableChanges& both = earlier[table];
    if (changes.is_truncated) both = {};
    for (const TableChanges::Version& gone : changes.removed) {
      const auto added = std::find_if(both.added.begin(), both.added.end(),
                                      [&](const auto& each) { return each.place == gone.place; });
      if (added == both.added.end()) both.removed.push_back(gone);
      if (added != both.added.end()) both.added.erase(added);
    }
    both.added.insert(both.added.end(), changes.added.begin(), changes.added.end());
  }
  return earlier;
}

void ChangeLog::configure(db::Session& session) {
  session.lift_timeouts();
  // Rows are found by their places. With scans turned off, costs look high enough to compile for.
  session.query(
      "SET synchronous_commit = off; SET enable_seqscan = off; SET jit = off; "
      "SET extra_float_digits = 3; SET DateStyle = ISO; "
      "SET plan_cache_mode = force_generic_plan; SET IntervalStyle = postgres; "
      "SET default_transaction_isolation = 'read committed'; SET client_min_messages = error");
  try {
    session.query("SET session_replication_role = replica");
  } catch (const db::SqlError&) {
    // Then the tables' triggers are turned off for each undo, and their foreign keys are checked.
  }
}

ChangeLog::ChangeLog(db::Session& session, const Catalog& catalog)
    : session_(session),
      catalog_(catalog),
      skips_foreign_keys_(session.query("SHOW session_replication_role").text() == "replica") {
  session_.query(fmt::format(
      "CREATE SCHEMA pgconc_explore; CREATE UNLOGGED TABLE {} (relation text, pid int, "
      "old_place tid, old_row text, new_place tid, new_row text) WITH (autovacuum_enabled = off);"
      "{}",
      log_table, session_.query(lacking_identity_sql).text()));
  session_.query(fmt::format(trigger_function, db::quote(fmt::format(trigger_body, log_table))));
  add_stops(session_);
  for (const auto& [number, table] : catalog.tables)
    session_.query(
        fmt::format(triggers_sql, table.name, number, session_.backend().pid, stop_here));
  session_.query(fmt::format(
      "PREPARE pgconc_take AS WITH gone AS (DELETE FROM {} RETURNING *) TABLE gone LIMIT {}; {}",
      log_table, most_writes + 1, schema_sql));
  first_schema_ = session_.query("EXECUTE pgconc_schema");
}

bool ChangeLog::schema_has_changed() {
  return session_.query("EXECUTE pgconc_schema").rows != first_schema_.rows;
}

std::vector<TableChanges::Version> ChangeLog::all_rows(std::int64_t table) {
  const WatchedTable& chosen = catalog_.tables.at(table);
  const db::Transaction never_committed(session_);
  const db::Rows rows =
      session_.query(fmt::format("{} SELECT ctid, (t.*)::text FROM ONLY {} t LIMIT {}",
                                 chosen.triggers_off, chosen.name, most_writes + 1));
  refuse_many(rows);
  std::vector<TableChanges::Version> versions;
  for (std::size_t i = 0; i < rows.rows.size(); ++i)
    versions.push_back(
        {rows.text(i), rows.text(i, 1), columns_of(rows.text(i, 1), chosen.columns.size())});
  return versions;
}

Changes ChangeLog::take() {
  const db::Rows log = session_.query("EXECUTE pgconc_take");
  refuse_many(log);
  Changes changes;
  // A version that came and went counts for nothing, in whatever order that was noted.
  std::map<std::tuple<std::int64_t, std::string, std::string>, int> balances;
  for (std::size_t i = 0; i < log.rows.size(); ++i) {
    const std::int64_t table = log.integer(i);
    changes[table].writes.push_back(
        {static_cast<int>(log.integer(i, 1)), log.text(i, 2), log.text(i, 4)});
    if (!log.rows[i][2] && !log.rows[i][4]) changes[table].is_truncated = true;
    if (log.rows[i][2]) --balances[{table, log.text(i, 2), log.text(i, 3)}];
    if (log.rows[i][4]) ++balances[{table, log.text(i, 4), log.text(i, 5)}];
  }
  for (const auto& [version, balance] : balances) {
    if (balance == 0) continue;
    const auto& [table, place, text] = version;
    (balance > 0 ? changes[table].added : changes[table].removed)
        .push_back({place, text, columns_of(text, catalog_.tables.at(table).columns.size())});
  }
  for (auto& [table, changed] : changes) {
    if (changed.is_truncated) changed.added = all_rows(table);
  }
  garbage_ += log.rows.size();
  return changes;
}

bool ChangeLog::undo(const Changes& changes) try {
  for (const auto& entry : changes) written_.insert(entry.first);
  const Undo undo = undo_of(changes, catalog_, skips_foreign_keys_);
  if (undo.rows > 0) {
    const auto [statement, is_new] =
        prepared_.emplace(undo.sql, fmt::format("pgconc_undo_{}", prepared_.size()));
    const std::string execute =
        fmt::format("EXECUTE {}({})", statement->second, join(undo.arguments, ", "));
    std::optional<db::Transaction> transaction;
    if (!undo.triggers_off.empty()) {
      transaction.emplace(session_);
      session_.query(undo.triggers_off);
    }
    if (is_new) session_.query(fmt::format("PREPARE {} AS {}", statement->second, undo.sql));
    session_.query(execute);
    if (transaction) {
      session_.query("SET CONSTRAINTS ALL IMMEDIATE; " + undo.triggers_on);
      transaction->commit();
    }
  }
  if (garbage_ >= most_garbage) vacuum();
  return true;
} catch (const db::SqlError&) {
  return false;
}

void ChangeLog::vacuum() {
  Strings names;
  for (const std::int64_t table : std::exchange(written_, {}))
    names.push_back(db::quote(catalog_.tables.at(table).name));
  const std::string small =
      session_
          .query(fmt::format("SELECT string_agg(', ' || oid::regclass, '') FROM pg_class "
                             "WHERE oid = ANY (ARRAY[{}]::regclass[]) AND relpages <= {}",
                             join(names, ","), most_pages_to_vacuum))
          .text();
  session_.query(fmt::format("VACUUM (TRUNCATE off) {}{}", log_table, small));
  garbage_ = 0;
}

}  // namespace pgconc::explore
