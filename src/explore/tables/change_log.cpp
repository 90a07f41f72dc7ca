#include "change_log.hpp"

#include <fmt/core.h>

#include "undo.hpp"

namespace pgconc::explore {
namespace {

/// Dead rows slow every scan down, and a vacuum of a small table is quick.
constexpr std::size_t most_garbage = 1000;
constexpr int most_pages_to_vacuum = 1000;

/// Whatever a script has set, a row must read back as it was.
constexpr const char* trigger_function = R"(
    CREATE FUNCTION pg_temp.pgconc_note_write() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog SET extra_float_digits = 3 SET DateStyle = ISO
    SET IntervalStyle = postgres AS {})";
constexpr const char* trigger_body = R"(
    BEGIN
      IF TG_OP = 'UPDATE' THEN
        INSERT INTO {0} VALUES (TG_RELID, pg_backend_pid(), OLD.ctid, OLD::text, NEW.ctid, NEW::text);
      ELSIF TG_OP = 'INSERT' THEN
        INSERT INTO {0} VALUES (TG_RELID, pg_backend_pid(), NULL, NULL, NEW.ctid, NEW::text);
      ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO {0} VALUES (TG_RELID, pg_backend_pid(), OLD.ctid, OLD::text);
      ELSE
        EXECUTE format('INSERT INTO %s SELECT tableoid, pg_backend_pid(), ctid, (t.*)::text '
                       'FROM ONLY %s t', {1}, TG_RELID::regclass);
      END IF;
      RETURN NULL;
    END)";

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

void ChangeLog::configure(db::Session& session) {
  session.lift_timeouts();
  // Rows are found by their places. With scans turned off, costs look high enough to compile for.
  session.query(
      "SET synchronous_commit = off; SET enable_seqscan = off; SET jit = off; "
      "SET plan_cache_mode = force_generic_plan; SET IntervalStyle = postgres; "
      "SET default_transaction_isolation = 'read committed'; SET client_min_messages = error");
  try {
    session.query("SET session_replication_role = replica");
  } catch (const db::SqlError&) {
    // Then the tables' triggers are turned off for each undo, and their foreign keys are checked.
  }
}

std::string ChangeLog::definition(const std::string& log) {
  return "CREATE UNLOGGED TABLE " + log +
         " (relation oid, pid int, old_place tid, old_row text, new_place tid, new_row text) "
         "WITH (autovacuum_enabled = off)";
}

ChangeLog::ChangeLog(db::Session& session, const Catalog& catalog, std::string log)
    : session_(session),
      catalog_(catalog),
      log_(std::move(log)),
      skips_foreign_keys_(session.query("SHOW session_replication_role").text() == "replica") {
  session_.query(
      fmt::format(trigger_function, db::quote(fmt::format(trigger_body, log_, db::quote(log_)))));
  const db::Rows own =
      session_.query(fmt::format("SELECT pg_backend_pid(), {}::regclass::oid", db::quote(log_)));
  // As a replica this session sets off no triggers anyway.
  const std::string unless_undoing =
      skips_foreign_keys_ ? "" : "WHEN (pg_backend_pid() <> " + own.text() + ")";
  for (const auto& [number, table] : catalog.tables) {
    if (number == own.integer(0, 1)) continue;
    session_.query(fmt::format(
        "CREATE TRIGGER pgconc_note_write AFTER INSERT OR UPDATE OR DELETE ON {0} FOR EACH ROW "
        "{1} EXECUTE FUNCTION pg_temp.pgconc_note_write(); "
        "CREATE TRIGGER pgconc_note_truncate BEFORE TRUNCATE ON {0} "
        "EXECUTE FUNCTION pg_temp.pgconc_note_write()",
        table.name, unless_undoing));
  }
  session_.query("PREPARE pgconc_take AS DELETE FROM " + log_ + " RETURNING *");
}

ChangeLog::~ChangeLog() {
  session_.ignore_stop();
  try {
    session_.query("DROP FUNCTION pg_temp.pgconc_note_write() CASCADE");
  } catch (const std::exception&) {
    // The server drops it when the session ends.
  }
}

Changes ChangeLog::take() {
  const db::Rows log = session_.query("EXECUTE pgconc_take");
  Changes changes;
  // A version that came and went counts for nothing, in whatever order that was noted.
  std::map<std::tuple<std::int64_t, std::string, std::string>, int> balances;
  for (std::size_t i = 0; i < log.rows.size(); ++i) {
    const std::int64_t table = log.integer(i);
    changes[table].writes.push_back(
        {static_cast<int>(log.integer(i, 1)), log.text(i, 2), log.text(i, 4)});
    if (log.rows[i][2]) --balances[{table, log.text(i, 2), log.text(i, 3)}];
    if (log.rows[i][4]) ++balances[{table, log.text(i, 4), log.text(i, 5)}];
  }
  for (const auto& [version, balance] : balances) {
    if (balance == 0) continue;
    const auto& [table, place, text] = version;
    (balance > 0 ? changes[table].added : changes[table].removed)
        .push_back({place, text, columns_of(text, catalog_.tables.at(table).columns.size())});
  }
  garbage_ += log.rows.size();
  return changes;
}

void ChangeLog::undo(const Changes& changes) {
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
    const std::int64_t rows = session_.query(execute).integer();
    if (rows != undo.rows) {
      throw RunError(fmt::format("pgconc could put back only {} of the {} that a schedule changed",
                                 rows, counted(undo.rows, "row")));
    }
    if (transaction) {
      session_.query("SET CONSTRAINTS ALL IMMEDIATE; " + undo.triggers_on);
      transaction->commit();
    }
  }
  if (garbage_ >= most_garbage) vacuum();
}

void ChangeLog::vacuum() {
  Strings numbers;
  for (const std::int64_t table : std::exchange(written_, {}))
    numbers.push_back(std::to_string(table));
  const std::string small =
      session_
          .query(fmt::format("SELECT string_agg(', ' || oid::regclass, '') FROM pg_class "
                             "WHERE oid = ANY ('{{{}}}') AND relpages <= {}",
                             join(numbers, ","), most_pages_to_vacuum))
          .text();
  session_.query("VACUUM (TRUNCATE off) " + log_ + small);
  garbage_ = 0;
}

}  // namespace pgconc::explore
