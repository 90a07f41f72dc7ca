#include "pgconc/db/schema.hpp"

#include <fmt/core.h>

#include <deque>

#include "audit.hpp"
#include "created_objects.hpp"
#include "marks.hpp"
#include "pgconc/db/abilities.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::db {
namespace {

using namespace std::chrono_literals;

/// pgconc's own set-ups create objects in the schema, and touch nothing else.
class OwnSetup final : public FileWatcher {
 public:
  OwnSetup(Session& session, Marks& marks, const std::string& group)
      : session_(session), marks_(marks), group_(group) {}

  void transaction_began() override { before_ = marks_.keys_in_schema(); }
  void before_commit() override { marks_.mark_new(group_, before_); }
  void command_failed() override {}
  void run_alone(const FileCommand& command) override { execute(session_, command); }

 private:
  Session& session_;
  Marks& marks_;
  const std::string& group_;
  ObjectKeys before_;
};

bool is_duplicate(const SqlError& error) {
  constexpr std::string_view duplicates[] = {sqlstate::duplicate_table, sqlstate::duplicate_object,
                                             sqlstate::duplicate_function};
  return contains(duplicates, error.sqlstate());
}

}  // namespace

Rows execute(Session& session, const FileCommand& command) {
  try {
    return session.query(command.sql);
  } catch (const SqlError& error) {
    throw SqlError(command.location.with(error.what()), error.sqlstate());
  }
}

std::string say_kept_is_in_the_way(const std::string& object) {
  return fmt::format(
      "{} was kept by an earlier run of another task, and this one would use or replace it. Choose "
      "another --schema, or remove the kept tables with pgconc drop",
      object);
}

std::string path_with(const std::string& schema, const std::string& path) {
  return quote_name(schema) + (trim(path).empty() ? "" : ", " + path);
}

std::string search_path_with(Session& session, const std::string& schema) {
  const Records listed =
      records_if_supported(session, "SELECT reset_val FROM pg_settings WHERE name = 'search_path'");
  return path_with(schema,
                   listed.empty() ? session.query("SHOW search_path").text() : listed[0].text());
}

Schema::Schema(Session& session, std::string name)
    : session_(session),
      name_(std::move(name)),
      search_path_(search_path_with(session, name_)),
      has_locks_(has_advisory_locks(session)),
      marks_(std::make_unique<Marks>(session, name_)) {
  if (!has_object_catalogs(session)) {
    if (session.pooling() == pq::Pooling::transaction) demand_admin_target("the set-up");
    created_ = std::make_unique<CreatedObjects>(session, name_);
  }
  if (session.pooling() == pq::Pooling::transaction) {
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
  if (!comes_true(1s, [&] { return owner.query(lock).is_true(); })) {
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

void Schema::build(const std::string& group, const std::vector<FileCommand>& commands) {
  hold_lock();
  if (created_) return created_->build(group, commands);
  OwnSetup watcher(session_, *marks_, group);
  run(group, commands, watcher, false);
}

void Schema::build_users(const std::string& group, const std::vector<FileCommand>& commands,
                         const Protection& protection) {
  hold_lock();
  if (created_) return created_->build_users(group, commands, protection);
  Marks marks(session_, name_, group);
  Audit audit(session_, marks, protection, commands, true);
  try {
    run(group, commands, audit, protection.covers_tables());
  } catch (const SqlError& error) {
    blame_other_group(error, group);
    throw;
  }
}

void Schema::dedicate(const std::string& group, const Strings& tasks) {
  marks_->dedicate(group, tasks);
}

std::vector<Schema::Member> Schema::members() const {
  return created_ ? std::vector<Member>() : marks_->members();
}

void Schema::blame_other_group(const SqlError& error, const std::string& group) const {
  if (!is_duplicate(error)) return;
  for (const Member& member : members()) {
    if (member.group != group && has_text(error.what(), '"' + member.name + '"'))
      throw RunError(say_kept_is_in_the_way(member.shown));
  }
}

void Schema::run(const std::string& group, const std::vector<FileCommand>& commands,
                 FileWatcher& watcher, bool narrows_drops) {
  if (holder_) check_poolable(commands);
  // A file's own SET commands hold to its end, and no further.
  try {
    run_file(session_, commands, {[&] { enter(!holder_); }, narrows_drops ? name_ : ""}, watcher);
  } catch (const ConnectionError&) {
    throw;
  } catch (const RunError&) {
    session_.reset_settings();
    throw;
  }
  session_.reset_settings();
  const Strings tables = marks_->tables_of(group);
  if (!tables.empty()) session_.query("ANALYZE " + join(tables, ", "));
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

void Schema::check_for_clash(const std::string& group, const std::vector<FileCommand>& commands) {
  if (created_ || !marks_->may_clash(group)) return;
  try {
    const Transaction never_committed(session_);
    enter(false);
    for (const FileCommand& command : commands) {
      if (command.keyword == "create") session_.query(command.sql);
    }
  } catch (const SqlError& error) {
    if (!is_duplicate(error)) throw;
    blame_other_group(error, group);
    throw RunError(
        fmt::format("in schema {}, {}, and pgconc did not create it; choose another --schema",
                    quote_name(name_), error.what()));
  }
}

void Schema::enter(bool for_session) {
  marks_->provide_schema();
  session_.query(
      fmt::format("SELECT set_config('search_path', {}, {})", quote(search_path_), !for_session));
  // The path skips a schema that the role may not use, and tables would land in the next one.
  if (session_.query("SELECT current_schema()").text() != name_) {
    throw RunError(fmt::format("this role may not use schema {}; choose another with --schema",
                               quote_name(name_)));
  }
}

void Schema::set_unlogged(const std::string& group, bool unlogged) {
  if (created_ && unlogged) throw RunError("--unlogged needs PostgreSQL's own catalogs");
  if (created_) return;
  Strings names;
  for (const std::string& table : marks_->tables_of(group)) names.push_back(quote(table));
  db::set_unlogged(session_, fmt::format("SELECT unnest(ARRAY[{}]::regclass[])", join(names, ", ")),
                   unlogged);
}

void set_unlogged(Session& session, const std::string& oids, bool unlogged) {
  const Records tables = session.records(
      fmt::format("SELECT oid::regclass, relallvisible > 0 FROM pg_class WHERE oid IN ({}) "
                  "AND relkind = 'r' AND relpersistence = '{}'",
                  oids, unlogged ? 'p' : 'u'));
  std::deque<Record> left(tables.begin(), tables.end());
  // A logged table may not refer to an unlogged one, so some have to wait for others.
  for (std::size_t refusals = 0; !left.empty(); left.pop_front()) {
    const std::string table = left.front().text();
    try {
      session.query(fmt::format("ALTER TABLE {} SET {}", table, unlogged ? "UNLOGGED" : "LOGGED"));
    } catch (const SqlError& error) {
      if (error.sqlstate() != sqlstate::invalid_table_definition || ++refusals == left.size())
        throw;
      left.push_back(left.front());
      continue;
    }
    refusals = 0;
    session.query((left.front().is_true(1) ? "VACUUM (FREEZE, ANALYZE) " : "ANALYZE ") + table);
  }
}

void Schema::drop_group(const std::string& group) {
  hold_lock();
  if (starts_with(group, users_group)) discard_session_objects(session_);
  const Removal removal = created_ ? created_->drop(group) : marks_->drop(Marks::Groups{group});
  if (!removal.kept.empty()) throw RunError("pgconc left " + join(removal.kept, "; "));
}

Schema::Removal Schema::drop(const std::optional<std::set<std::string>>& groups) {
  hold_lock();
  // An interrupted set-up may have left another role in force.
  if (!created_) session_.reset_settings();
  discard_session_objects(session_);
  // A synchronous standby may have been lost meanwhile.
  stop_waiting_for_standbys(session_);
  // Without marks, pgconc knows of nothing but what this process created.
  return created_ ? created_->drop(std::nullopt) : marks_->drop_with_schema(groups);
}

}  // namespace pgconc::db
