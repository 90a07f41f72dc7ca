#include "pgconc/db/schema.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>
#include <numeric>

#include "ledger.hpp"
#include "pgconc/db/abilities.hpp"
#include "pgconc/db/pooler.hpp"

namespace pgconc::db {
namespace {

/// Later releases must go on recognizing this, or they could not remove a kept schema.
constexpr std::string_view mark = "Created by pgconc, which may drop it. Group: ";
constexpr std::string_view schema_group = "schema";

constexpr std::string_view cannot_run_in_transaction = "25001";

std::string mark_of(std::string_view group) {
  return fmt::format("{}{}", mark, group);
}

std::string set_search_path(const std::string& path) {
  return fmt::format("SELECT set_config('search_path', {}, true)", quote(path));
}

/// pg_identify_object's word for a kind of object, as DROP and COMMENT spell it.
std::string type_keyword(const std::string& type) {
  if (type == "statistics object") return "statistics";
  return type == "composite type" ? "type" : type;
}

/// A set-up file's own BEGIN and COMMIT add nothing to the transaction that it runs in.
bool only_delimits(const Command& command) {
  constexpr std::string_view keywords[] = {"begin", "start", "commit", "end"};
  return contains(keywords, command.keyword);
}

}  // namespace

Rows execute(Session& session, const Command& command) {
  try {
    return session.query(command.sql);
  } catch (const SqlError& error) {
    throw SqlError(fmt::format("{}: {}", command.where, error.what()), error.sqlstate());
  }
}

std::string search_path_with(Session& session, const std::string& schema) {
  const std::optional<Rows> listed =
      query_if_supported(session, "SELECT reset_val FROM pg_settings WHERE name = 'search_path'");
  const std::string rest =
      (listed && !listed->rows.empty() ? *listed : session.query("SHOW search_path")).text();
  return quote_name(schema) + (trim(rest).empty() ? "" : ", " + rest);
}

Schema::Schema(Session& session, std::string name)
    : session_(session),
      name_(std::move(name)),
      search_path_(search_path_with(session, name_)),
      has_locks_(has_advisory_locks(session)) {
  if (!has_object_catalogs(session)) {
    if (session.pooling() == link::Pooling::transaction) demand_admin_target("the set-up");
    ledger_ = std::make_unique<Ledger>(session, name_);
  }
  if (session.pooling() == link::Pooling::transaction) {
    holder_ = std::make_unique<Session>(session.target());
  }
  hold_lock();
  try {
    if (holder_) const Session beside_it(session.target());
  } catch (const ConnectionError&) {
    demand_admin_target("with just one server connection in the pool, the schema's lock");
  }
}

void Schema::hold_lock() {
  if (!has_locks_) return;
  if (holder_) holder_->recover();
  Session& owner = holder_ ? *holder_ : session_;
  if (locked_in_ == owner.generation()) return;
  if (holder_) {
    // At this level an idle transaction has no snapshot, and so holds no vacuum back.
    owner.query(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0");
  }
  const std::string lock =
      fmt::format("SELECT pg_try_advisory{}_lock(('x' || left(md5({}), 16))::bit(64)::bigint)",
                  holder_ ? "_xact" : "", quote("pgconc " + name_));
  if (!owner.query(lock).is_true()) {
    throw RunError(fmt::format(
        "another pgconc is already using schema {} on this database; wait for it to finish, or "
        "choose another with --schema",
        quote_name(name_)));
  }
  locked_in_ = owner.generation();
}

Schema::~Schema() {
  try {
    // Otherwise the pooler closes the backend, and the next pgconc may find the lock still held.
    if (holder_) holder_->query("ROLLBACK");
  } catch (const RunError&) {
    // The lock went with the connection.
  }
}

void Schema::build(const std::string& group, const std::vector<Command>& commands) {
  hold_lock();
  if (ledger_) return ledger_->build(group, commands);
  if (holder_) check_poolable(commands);
  for (std::size_t next = 0; (next = run_together(group, commands, next)) < commands.size();) {
    if (holder_) demand_admin_target(commands[next].where + ": this");
    session_.query(fmt::format("SELECT set_config('search_path', {}, false)", quote(search_path_)));
    execute(session_, commands[next++]);
  }
  // A file's own SET commands must not outlast it.
  session_.reset_settings();
  Strings tables;
  for (const Object& object : owned(group)) {
    if (object.type == "table" || object.type == "materialized view")
      tables.push_back(object.identity);
  }
  if (!tables.empty()) session_.query("ANALYZE " + join(tables, ", "));
}

/// Runs commands in one transaction, up to one that allows none (VACUUM, say), whose position it
/// returns. The snapshot keeps what other sessions create meanwhile from being taken for ours.
std::size_t Schema::run_together(const std::string& group, const std::vector<Command>& commands,
                                 std::size_t first) {
  Transaction transaction(session_, "ISOLATION LEVEL REPEATABLE READ");
  enter();
  const std::set<std::string> before = all_keys();
  std::size_t next = first;
  for (; next < commands.size(); ++next) {
    const Command& command = commands[next];
    if (only_delimits(command)) continue;
    // "DROP TABLE IF EXISTS t" must not find the user's own t further along the path.
    const bool drops = command.keyword == "drop";
    if (drops) session_.query(set_search_path(quote_name(name_)));
    session_.query("SAVEPOINT pgconc");
    try {
      execute(session_, command);
    } catch (const SqlError& error) {
      if (error.sqlstate() != cannot_run_in_transaction) throw;
      session_.query("ROLLBACK TO pgconc");
      break;
    }
    session_.query("RELEASE pgconc");
    if (drops) session_.query(set_search_path(search_path_));
  }
  mark_new(group, before);
  transaction.commit();
  return next;
}

void Schema::check_writable() {
  const std::optional<Rows> state = query_if_supported(
      session_,
      "SELECT current_setting('transaction_read_only') = 'on', pg_catalog.pg_is_in_recovery()");
  if (!state || !state->is_true()) return;
  throw RunError(fmt::format(
      "{} is {}, so pgconc cannot create its tables there. Scripts that only read can run, with "
      "--file and no --setup",
      session_.name(),
      state->is_true(0, 1) ? "a read-only standby" : "read-only (default_transaction_read_only)"));
}

void Schema::check_for_clash(const std::string& group, const std::vector<Command>& commands) {
  if (ledger_ || objects().size() == owned(std::nullopt).size() || !owned(group).empty()) return;
  const Transaction never_committed(session_);
  enter();
  try {
    for (const Command& command : commands) {
      if (command.keyword == "create") session_.query(command.sql);
    }
  } catch (const SqlError& error) {
    constexpr std::string_view duplicates[] = {"42P07", "42710", "42723"};
    if (!contains(duplicates, error.sqlstate())) throw;
    throw RunError(
        fmt::format("in schema {}, {}, and pgconc did not create it; choose another --schema",
                    quote_name(name_), error.what()));
  }
}

void Schema::enter() {
  const std::string exists =
      fmt::format("SELECT FROM pg_namespace WHERE nspname = {}", quote(name_));
  if (session_.query(exists).rows.empty()) {
    try {
      session_.query(fmt::format("CREATE SCHEMA {0}; COMMENT ON SCHEMA {0} IS {1}",
                                 quote_name(name_), quote(mark_of(schema_group))));
    } catch (const SqlError& error) {
      throw RunError(fmt::format("cannot create schema {}: {}. Name an existing one with --schema",
                                 quote_name(name_), error.what()));
    }
  }
  session_.query(set_search_path(search_path_));
  // The path skips a schema that the role may not use, and tables would land in the next one.
  if (session_.query("SELECT current_schema()").text() != name_) {
    throw RunError(fmt::format("this role may not use schema {}; choose another with --schema",
                               quote_name(name_)));
  }
}

/// Those that stand on their own: not a column's sequence, or a member of an extension.
std::vector<Schema::Object> Schema::objects() {
  const Rows rows = session_.query(fmt::format(R"(
      SELECT d.classid || '/' || d.objid, i.type, i.identity, c.description
      FROM pg_depend d
      JOIN pg_namespace n ON n.oid = d.refobjid AND d.refclassid = 'pg_namespace'::regclass
      CROSS JOIN pg_identify_object(d.classid, d.objid, 0) i
      LEFT JOIN pg_description c ON (c.classoid, c.objoid, c.objsubid) = (d.classid, d.objid, 0)
      WHERE n.nspname = {} AND d.deptype = 'n' AND NOT EXISTS (
        SELECT FROM pg_depend o
        WHERE (o.classid, o.objid, o.objsubid) = (d.classid, d.objid, 0)
          AND (o.deptype IN ('i', 'e') OR o.deptype = 'a' AND i.type = 'sequence'))
      ORDER BY d.objid DESC)",
                                               quote(name_)));
  std::vector<Object> found;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    found.push_back(
        {rows.text(i, 0), type_keyword(rows.text(i, 1)), rows.text(i, 2), rows.text(i, 3)});
  }
  return found;
}

std::vector<Schema::Object> Schema::owned(const std::optional<std::string>& group) {
  std::vector<Object> found;
  for (Object& object : objects()) {
    if (group ? object.comment == mark_of(*group) : starts_with(object.comment, mark)) {
      found.push_back(std::move(object));
    }
  }
  return found;
}

/// Of every schema, so that a table moved in from another is not taken for a new one.
std::set<std::string> Schema::all_keys() {
  const Strings keys = split(session_
                                 .query(R"(
      SELECT string_agg(classid || '/' || objid, ',') FROM pg_depend
      WHERE refclassid = 'pg_namespace'::regclass)")
                                 .text(),
                             ',');
  return {keys.begin(), keys.end()};
}

void Schema::mark_new(const std::string& group, const std::set<std::string>& before) {
  std::string sql;
  for (const Object& object : objects()) {
    if (before.count(object.key) > 0) continue;
    sql +=
        fmt::format("COMMENT ON {} {} IS {};", object.type, object.identity, quote(mark_of(group)));
  }
  if (!sql.empty()) session_.query(sql);
}

void Schema::set_unlogged(const std::string& group, bool unlogged) {
  if (ledger_ && unlogged) throw RunError("--unlogged needs PostgreSQL's own catalogs");
  if (ledger_) return;
  const Rows tables = session_.query(fmt::format(
      "SELECT relname, relallvisible > 0 FROM pg_class c JOIN pg_namespace n ON n.oid = "
      "relnamespace WHERE nspname = {} AND relkind = 'r' AND relpersistence = '{}' AND "
      "obj_description(c.oid, 'pg_class') = {}",
      quote(name_), unlogged ? 'p' : 'u', quote(mark_of(group))));
  std::deque<std::size_t> left(tables.rows.size());
  std::iota(left.begin(), left.end(), 0);
  // A logged table may not refer to an unlogged one, so some have to wait for others.
  for (std::size_t refusals = 0; !left.empty(); left.pop_front()) {
    const std::string table = qualified(tables.text(left.front()));
    try {
      session_.query(fmt::format("ALTER TABLE {} SET {}", table, unlogged ? "UNLOGGED" : "LOGGED"));
    } catch (const SqlError& error) {
      if (error.sqlstate() != "42P16" || ++refusals == left.size()) throw;
      left.push_back(left.front());
      continue;
    }
    refusals = 0;
    session_.query((tables.is_true(left.front(), 1) ? "VACUUM (FREEZE, ANALYZE) " : "ANALYZE ") +
                   table);
  }
}

void Schema::drop_group(const std::string& group) {
  hold_lock();
  const Removal removal = ledger_ ? ledger_->drop(group) : drop(owned(group));
  if (!removal.kept.empty()) throw RunError("pgconc left " + join(removal.kept, "; "));
}

Schema::Removal Schema::drop_all() {
  hold_lock();
  if (ledger_) return ledger_->drop(std::nullopt);
  Removal removal = drop(owned(std::nullopt));
  const Rows schema = session_.query(fmt::format(
      "SELECT FROM pg_namespace WHERE nspname = {} AND obj_description(oid, 'pg_namespace') = {}",
      quote(name_), quote(mark_of(schema_group))));
  if (schema.rows.empty() || !removal.kept.empty()) return removal;
  const std::string shown = "schema " + quote_name(name_);
  if (const std::optional<std::string> reason = try_drop("schema", {quote_name(name_)})) {
    removal.kept.push_back(fmt::format("{} ({})", shown, *reason));
  } else {
    removal.dropped.push_back(shown);
  }
  return removal;
}

/// Never cascades. Objects of a type go together first, since tables may refer to each other in a
/// circle; what remains is tried singly, until a round drops nothing.
Schema::Removal Schema::drop(std::vector<Object> remaining) {
  Removal removal;
  for (bool progress = true; progress && !remaining.empty();) {
    std::map<std::string, Strings> by_type;
    for (const Object& object : remaining) by_type[object.type].push_back(object.identity);
    std::set<std::string> done;
    for (const auto& [type, identities] : by_type) {
      if (identities.size() > 1 && !try_drop(type, identities)) done.insert(type);
    }
    removal.kept.clear();
    std::vector<Object> blocked;
    for (const Object& object : remaining) {
      const std::string shown = object.type + " " + object.identity;
      const auto reason =
          done.count(object.type) > 0 ? std::nullopt : try_drop(object.type, {object.identity});
      if (reason) blocked.push_back(object);
      (reason ? removal.kept : removal.dropped)
          .push_back(reason ? fmt::format("{} ({})", shown, *reason) : shown);
    }
    progress = blocked.size() < remaining.size();
    remaining = std::move(blocked);
  }
  return removal;
}

/// Returns the reason if it could not.
std::optional<std::string> Schema::try_drop(const std::string& type, const Strings& identities) {
  try {
    // RESTRICT does not protect partitions: they go with their parent.
    for (const std::string& table : type == "table" ? identities : Strings()) {
      const Rows strangers = session_.query(
          fmt::format("SELECT relid FROM pg_partition_tree(to_regclass({})) "
                      "WHERE NOT starts_with(coalesce(obj_description(relid, 'pg_class'), ''), {})",
                      quote(table), quote(mark)));
      if (!strangers.rows.empty())
        return fmt::format("its partition {} is not pgconc's", strangers.text());
    }
    session_.query(fmt::format("SET LOCAL lock_timeout = '5s'; DROP {} IF EXISTS {} RESTRICT", type,
                               join(identities, ", ")));
  } catch (const SqlError& error) {
    return reason_without_hint(error);
  }
  return std::nullopt;
}

}  // namespace pgconc::db
