#include "pgconc/db/schema.hpp"

#include <fmt/core.h>

#include <deque>
#include <numeric>
#include <thread>

#include "ledger.hpp"
#include "marks.hpp"
#include "pgconc/db/abilities.hpp"
#include "pgconc/db/pooler.hpp"

namespace pgconc::db {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view cannot_run_in_transaction = "25001";

std::string set_search_path(const std::string& path) {
  return fmt::format("SELECT set_config('search_path', {}, true)", quote(path));
}

/// These see the schema alone: "DROP TABLE IF EXISTS t" must not find the user's own t further
/// along the path.
bool is_drop(const Command& command) {
  return command.keyword == "drop";
}

}  // namespace

bool only_delimits(std::string_view keyword) {
  constexpr std::string_view keywords[] = {"begin", "start", "commit", "end"};
  return contains(keywords, keyword);
}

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
      has_locks_(has_advisory_locks(session)),
      marks_(std::make_unique<Marks>(session, name_)) {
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
  // The backend of a pgconc that has just ended may take a moment to follow it.
  for (const TimePoint deadline = Clock::now() + 1s; !owner.query(lock).is_true();
       std::this_thread::sleep_for(20ms)) {
    if (Clock::now() < deadline) continue;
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
    const Command& command = commands[next++];
    const std::string path = is_drop(command) ? quote_name(name_) : search_path_;
    session_.query(fmt::format("SELECT set_config('search_path', {}, false)", quote(path)));
    execute(session_, command);
  }
  // A file's own SET commands must not outlast it.
  session_.reset_settings();
  const Strings tables = marks_->tables_of(group);
  if (!tables.empty()) session_.query("ANALYZE " + join(tables, ", "));
}

/// Runs commands in one transaction, up to one that allows none (VACUUM, say), whose position it
/// returns. The snapshot keeps what other sessions create meanwhile from being taken for ours.
std::size_t Schema::run_together(const std::string& group, const std::vector<Command>& commands,
                                 std::size_t first) {
  Transaction transaction(session_, "ISOLATION LEVEL REPEATABLE READ");
  enter();
  const std::set<std::string> before = marks_->all_keys();
  std::size_t next = first;
  for (; next < commands.size(); ++next) {
    const Command& command = commands[next];
    if (only_delimits(command.keyword)) continue;
    const bool drops = is_drop(command);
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
  marks_->mark_new(group, before);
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
  if (ledger_ || !marks_->may_clash(group)) return;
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
  marks_->provide_schema();
  session_.query(set_search_path(search_path_));
  // The path skips a schema that the role may not use, and tables would land in the next one.
  if (session_.query("SELECT current_schema()").text() != name_) {
    throw RunError(fmt::format("this role may not use schema {}; choose another with --schema",
                               quote_name(name_)));
  }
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
  const Removal removal = ledger_ ? ledger_->drop(group) : marks_->drop(group);
  if (!removal.kept.empty()) throw RunError("pgconc left " + join(removal.kept, "; "));
}

Schema::Removal Schema::drop_all() {
  hold_lock();
  return ledger_ ? ledger_->drop(std::nullopt) : marks_->drop(std::nullopt);
}

}  // namespace pgconc::db
