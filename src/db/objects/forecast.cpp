#include "pgconc/db/forecast.hpp"

#include <fmt/core.h>

#include "marks.hpp"
#include "pgconc/db/abilities.hpp"
#include "pgconc/sql/commands.hpp"
#include "pgconc/sql/names.hpp"
#include "pgconc/sql/rewrite.hpp"
#include "pgconc/sql/routines.hpp"

namespace pgconc::db {

/// Goes through one file, in a read-only transaction.
class Forecaster::Reader {
 public:
  Reader(const Forecaster& forecaster, bool is_setup, const std::string& path)
      : session_(forecaster.session_),
        schema_(forecaster.schema_),
        path_(path),
        is_setup_(is_setup),
        created_(forecaster.created_),
        creates_unseen_(forecaster.creates_unseen_) {
    if (session_ == nullptr) return;
    transaction_.emplace(*session_, "ISOLATION LEVEL READ COMMITTED READ ONLY");
    if (!path.empty()) set_path(quote(path));
    marks_.emplace(*session_, forecaster.schema_);
  }

  void read(const sql::Statement& statement) {
    if (!in_routine_ && follow_path(statement)) return;
    if (const std::string* body = routine_body_in(statement)) routine_bodies_.push_back(*body);
    const sql::Facts facts(statement);
    // In PL/pgSQL, SELECT INTO sets a variable.
    const bool may_create = depth_ == 0 || facts.command == "create";
    auto* const created = first_where(
        facts.tables, [&](const auto& use) { return may_create && use.action == Action::create; });
    if (created != nullptr) note_creation(created->name);
    if (depth_ == 0) note_named_in_constants({statement}, false);
    if (created != nullptr) return;
    if (statement.role == sql::Role::call) {
      forecast_.may_write_more = forecast_.runs_code = true;
      creates_unseen_ = creates_unseen_ || is_setup_;
    }
    if (const std::string* body = body_of(statement)) read_body(*body);
    if (facts.command != "create") {
      for (const std::string& name : facts.functions) called_.insert(quote(name));
    }
    std::vector<sql::TableUse> targets = changed_tables(facts);
    const std::size_t all = targets.size();
    // Its table may be a variable, or that of a prepared statement.
    if (statement.writes && targets.empty()) forecast_.may_write_more = true;
    const auto is_hidden = [&](const sql::TableUse& target) { return hides(target); };
    erase_if(targets, is_hidden);
    if (targets.empty()) return;
    // A set-up may have thousands of INSERTs, and the server is asked again once it has run.
    const Strings locked =
        !is_setup_ && targets.size() == all ? tables_locked_by(statement) : Strings();
    add(locked, false);
    for (const sql::TableUse& target : targets) {
      const Strings found = resolve(target.name);
      const bool is_view = !found.empty() && starts_with(found.front(), "view ");
      add(is_view && !locked.empty() ? locked : found, restores(target));
      const bool drops = target.action == Action::drop;
      if (!target.changes_rows()) forecast_.damaged.insert(found.begin(), found.end());
      if (drops && !target.name.has_schema() && session_ != nullptr)
        forecast_.mistaken.insert(found.begin(), found.end());
    }
  }

  Forecast finish() {
    if (is_setup_) read_routines();
    if (session_ != nullptr) find_routines();
    return std::move(forecast_);
  }

  const std::set<std::string>& created() const { return created_; }
  bool creates_unseen() const { return creates_unseen_; }

 private:
  using Action = sql::TableUse::Action;

  static std::vector<sql::TableUse> changed_tables(const sql::Facts& facts) {
    // These change neither rows nor a table's definition.
    if (facts.command == "reindex" || (facts.command == "alter" && facts.definition.type == "view"))
      return {};
    std::vector<sql::TableUse> tables;
    for (const sql::TableUse& table : facts.tables) {
      if (table.action != Action::read && table.action != Action::create) tables.push_back(table);
    }
    return tables;
  }

  static bool restores(const sql::TableUse& target) {
    constexpr Action actions[] = {Action::update, Action::remove, Action::truncate, Action::drop};
    return contains(actions, target.action);
  }

  void read_body(const std::string& body) {
    constexpr int deepest = 8;
    if (depth_ == deepest) return;
    const std::vector<sql::Statement> steps = sql::statements_in_body(body);
    ++depth_;
    for (const sql::Statement& step : steps) read(step);
    --depth_;
    note_named_in_constants(steps, true);
  }

  /// They run later, on the path that the file began with, and maybe in the load, where no audit
  /// can roll them back.
  void read_routines() {
    if (session_ == nullptr || routine_bodies_.empty()) return;
    set_path(path_.empty() ? "NULL" : quote(path_));
    in_routine_ = true;
    has_own_path_ = false;
    for (const std::string& body : std::exchange(routine_bodies_, {})) {
      just_created_.clear();
      read_body(body);
    }
  }

  void note_creation(const sql::QualifiedName& name) {
    const bool is_in_schema = name.has_schema() && name.parts.front() == schema_;
    if (!name.has_schema()) just_created_.insert(name.bare());
    if (!in_routine_ && !has_own_path_ && (is_in_schema || !name.has_schema()))
      created_.insert(name.bare());
  }

  /// setval and EXECUTE take a name as a string, which may pass through a variable. No rollback
  /// undoes the first, and the audit of a set-up sees the second only outside its routines.
  void note_named_in_constants(const std::vector<sql::Statement>& steps, bool is_body) {
    std::set<std::string> words;
    for (const sql::Statement& step : steps) words.merge(sql::Facts(step).names);
    const auto has = [&](const char* word) { return words.count(word) > 0; };
    const bool moves = has("setval") || (is_setup_ && has("nextval"));
    const bool executes = (in_routine_ || !is_setup_) && is_body && has("execute");
    if (session_ == nullptr || (!moves && !executes)) return;
    const bool takes_tables = executes || has("pg_get_serial_sequence");
    for (const sql::Statement& step : steps) {
      for (const sql::QualifiedName& name : names_in_constants(sql::Facts(step))) {
        if (is_created(name)) continue;
        for (const std::string& found : resolve(name)) {
          if (takes_tables || starts_with(found, "sequence ")) add_damaged(found);
        }
      }
      for (const sql::SequenceCall& call : sequence_calls(step)) {
        if (call.function == "setval" && !call.name && user_has("S"))
          add_damaged("sequences (by a computed name)");
      }
      if (executes && builds_destructive_sql(step) && user_has("rpmv"))
        add_damaged("tables (by a computed name)");
    }
  }

  bool user_has(std::string_view kinds) const {
    return !marks_->users_relations("SELECT oid FROM pg_class", kinds).empty();
  }

  void add_damaged(const std::string& object) {
    forecast_.written.insert(object);
    forecast_.damaged.insert(object);
  }

  /// A serial column's sequence is named for its table.
  bool is_created(const sql::QualifiedName& name) const {
    if (name.has_schema()) return false;
    const std::string& wanted = name.bare();
    const auto is_in = [&](const std::set<std::string>& names) {
      const auto is_its_table = [&](const std::string& table) {
        return starts_with(wanted, table + "_");
      };
      return names.count(wanted) > 0 || (ends_with(wanted, "_seq") && any_of(names, is_its_table));
    };
    return is_in(just_created_) || (!has_own_path_ && is_in(created_));
  }

  bool hides(const sql::TableUse& target) const {
    if (target.name.has_schema()) return false;
    if (is_setup_ && target.action == Action::drop) {
      // The audit refuses the file's own. A routine's second call finds the set-up's table gone.
      return !in_routine_ || just_created_.count(target.name.bare()) > 0;
    }
    return is_created(target.name) || (creates_unseen_ && !is_setup_ && !has_own_path_);
  }

  /// Nothing if the server refuses it. Its locks are given up.
  template <typename Question>
  Strings ask(const Question& question) {
    Strings answer;
    session_->query("SAVEPOINT pgconc");
    try {
      answer = question();
    } catch (const SqlError&) {
      // The file itself will meet this error, or the lock that was not free.
    }
    session_->query("ROLLBACK TO pgconc; RELEASE pgconc");
    return answer;
  }

  void set_path(const std::string& value) {
    session_->query("SELECT set_config('search_path', " + value + ", true)");
    resolved_.clear();
  }

  bool follow_path(const sql::Statement& statement) {
    const std::optional<sql::SearchPathChange> change = search_path_change(statement);
    if (!change) return false;
    const std::string value = change->path ? quote(*change->path) : "NULL";
    has_own_path_ = true;
    just_created_.clear();
    if (session_ == nullptr) return true;
    const auto is_valid = [&] {
      set_path(value);
      return Strings{value};
    };
    if (!ask(is_valid).empty()) set_path(value);
    return true;
  }

  /// Preparing it resolves views and rules to their tables, and locks those as running it would.
  Strings tables_locked_by(const sql::Statement& statement) {
    if (session_ == nullptr) return {};
    bool prepared = false;
    Strings tables = ask([&] {
      session_->query("SET LOCAL lock_timeout = '1ms'; PREPARE pgconc_forecast AS " +
                      with_null_parameters(statement));
      prepared = true;
      return marks_->users_relations(locked_for_writing_sql, "rpf");
    });
    if (prepared) session_->query("DEALLOCATE pgconc_forecast");
    return tables;
  }

  Strings resolve(const sql::QualifiedName& name) {
    if (session_ == nullptr) return {"table " + join(name.parts, ".")};
    const auto [entry, is_new] = resolved_.emplace(name.sql(), Strings());
    if (!is_new) return entry->second;
    return entry->second = ask([&] {
             const Rows plain = session_->query(
                 "SELECT FROM pg_class WHERE relkind = 'r' AND NOT relhastriggers AND oid = " +
                 lookup(name));
             if (plain.rows.empty()) forecast_.may_write_more = true;
             return marks_->users_relations("SELECT " + lookup(name), "rpfmvS");
           });
  }

  void add(const Strings& tables, bool restored) {
    forecast_.written.insert(tables.begin(), tables.end());
    if (restored) forecast_.restored.insert(tables.begin(), tables.end());
  }

  /// Only a volatile function may write. Those in C are the system's, or an extension's.
  void find_routines() {
    if (called_.empty()) return;
    const Records rows = session_->records(fmt::format(R"(
        SELECT concat_ws('/', p.tableoid, p.oid, 0),
               pronamespace::regnamespace || '.' || quote_ident(proname), prosrc ~* 'setval'
        FROM pg_proc p JOIN pg_language l ON l.oid = prolang
        WHERE p.oid >= 16384 AND provolatile = 'v' AND lanname NOT IN ('c', 'internal')
          AND proname IN ({}))",
                                                       join(called_, ", ")));
    if (rows.empty()) return;
    forecast_.may_write_more = forecast_.runs_code = true;
    const ObjectKeys own = marks_->marked().all;
    for (const Record& row : rows) {
      if (own.count(row.text(0)) > 0) continue;
      forecast_.routines.insert(row.text(1));
      if (is_setup_ && row.is_true(2))
        forecast_.written.insert(fmt::format("sequences (through {})", row.text(1)));
    }
  }

  Session* session_;
  std::string schema_;
  std::string path_;
  bool is_setup_;
  std::set<std::string> created_;
  std::set<std::string> just_created_;  ///< on the present path, or in the present routine
  Strings routine_bodies_;
  bool in_routine_ = false;
  int depth_ = 0;  ///< of bodies within bodies
  bool creates_unseen_;
  bool has_own_path_ = false;
  std::optional<Transaction> transaction_;
  std::optional<Marks> marks_;
  std::map<std::string, Strings> resolved_;
  std::set<std::string> called_;  ///< as SQL strings
  Forecast forecast_;
};

void Forecast::add(const Forecast& more) {
  for (const auto names : {&Forecast::written, &Forecast::restored, &Forecast::damaged,
                           &Forecast::mistaken, &Forecast::routines})
    (this->*names).insert((more.*names).begin(), (more.*names).end());
  runs_code = runs_code || more.runs_code;
  may_write_more = may_write_more || more.may_write_more;
}

Forecaster::Forecaster(Session* session, std::string schema)
    : session_(session != nullptr && has_object_catalogs(*session) ? session : nullptr),
      schema_(std::move(schema)) {}

Forecast Forecaster::of_setup(const std::vector<sql::Statement>& statements,
                              const std::string& path) {
  Reader reader(*this, true, path);
  for (const sql::Statement& statement : statements) reader.read(statement);
  created_ = reader.created();
  creates_unseen_ = reader.creates_unseen();
  return reader.finish();
}

Forecast Forecaster::of(const std::vector<sql::Statement>& statements, const std::string& path) {
  Reader reader(*this, false, path);
  for (const sql::Statement& statement : statements) reader.read(statement);
  return reader.finish();
}

std::map<std::string, std::int64_t> count_writes(Session& session, const std::string& schema) {
  // What this session wrote, as in a set-up, may not have been reported yet.
  query_if_supported(session, "SELECT pg_stat_force_next_flush()");
  const Records rows = records_if_supported(session, R"(
      SELECT concat_ws('/', 'pg_class'::regclass::oid, relid, 0),
             format('table %I.%I', schemaname, relname), n_tup_ins + n_tup_upd + n_tup_del
      FROM pg_stat_user_tables WHERE schemaname !~ '^pg_temp_')");
  std::map<std::string, std::int64_t> counts;
  if (rows.empty() || !has_object_catalogs(session)) return counts;
  const ObjectKeys own = Marks(session, schema).marked().all;
  for (const Record& row : rows) {
    if (own.count(row.text()) == 0) counts[row.text(1)] = row.integer(2);
  }
  return counts;
}

}  // namespace pgconc::db
