#include "pgconc/db/forecast.hpp"

#include <fmt/core.h>

#include "marks.hpp"
#include "pgconc/db/abilities.hpp"
#include "sql_names.hpp"

namespace pgconc::db {

/// Goes through one file, in a read-only transaction.
class Forecaster::Reader {
 public:
  Reader(const Forecaster& forecaster, bool is_setup, const std::string& path)
      : session_(forecaster.session_),
        is_setup_(is_setup),
        created_(forecaster.created_),
        creates_unseen_(forecaster.creates_unseen_) {
    if (session_ == nullptr) return;
    transaction_.emplace(*session_, "ISOLATION LEVEL READ COMMITTED READ ONLY");
    if (!path.empty()) set_path(quote(path));
    marks_.emplace(*session_, forecaster.schema_);
  }

  void read(const script::Statement& statement) {
    if (follow_path(statement)) return;
    if (const SqlName name = relation_created_by(statement); !name.parts.empty()) {
      if (!name.has_schema() && !has_own_path_) created_.insert(name.parts.back());
      return;
    }
    if (statement.role == script::Role::call) {
      forecast_.may_write_more = forecast_.runs_code = true;
      creates_unseen_ = creates_unseen_ || is_setup_;
    }
    if (const std::string* body = statement.starts_with({"do"}) ? body_of(statement) : nullptr) {
      for (const script::Statement& step : script::classify(*body)) read(step);
    }
    if (!statement.starts_with({"create"})) note_calls(statement);
    std::vector<Written> targets = targets_of(statement);
    const std::size_t all = targets.size();
    // Its table may be a variable, or that of a prepared statement.
    if (statement.writes && targets.empty()) forecast_.may_write_more = true;
    const auto is_hidden = [&](const Written& target) { return hides(target); };
    targets.erase(std::remove_if(targets.begin(), targets.end(), is_hidden), targets.end());
    if (targets.empty()) return;
    // A set-up may have thousands of INSERTs, and the server is asked again once it has run.
    const Strings locked =
        !is_setup_ && targets.size() == all ? tables_locked_by(statement) : Strings();
    add(locked, false);
    for (const Written& target : targets) {
      const Strings found = resolve(target.name);
      const bool is_view = !found.empty() && starts_with(found.front(), "view ");
      add(is_view && !locked.empty() ? locked : found, restores(target));
    }
  }

  Forecast finish() {
    if (session_ != nullptr) find_routines();
    return std::move(forecast_);
  }

  const std::set<std::string>& created() const { return created_; }
  bool creates_unseen() const { return creates_unseen_; }

 private:
  static bool restores(const Written& target) {
    return target.action == Written::Action::overwrite || target.action == Written::Action::drop;
  }

  /// A set-up's unqualified DROP never reaches a table of the user's.
  bool hides(const Written& target) const {
    if (target.name.has_schema()) return false;
    if (is_setup_ && target.action == Written::Action::drop) return true;
    return !has_own_path_ && (creates_unseen_ || created_.count(target.name.parts.back()) > 0);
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

  bool follow_path(const script::Statement& statement) {
    NameReader reader(statement);
    std::string value;
    if (reader.skip({"set"})) {
      if (!reader.skip({"local"})) reader.skip({"session"});
      if (!reader.skip({"search_path"}) && !reader.skip({"schema"})) return false;
      Strings schemas;
      for (std::size_t i = reader.position(); i < statement.tokens.size(); ++i) {
        const script::Token& token = statement.tokens[i];
        if (token.kind != script::Token::Kind::symbol && !token.is("to"))
          schemas.push_back(quote_name(token.text));
      }
      value = statement.has({"default"}) ? "NULL" : quote(join(schemas, ", "));
    } else if (reader.skip({"reset", "search_path"}) || reader.skip({"reset", "all"})) {
      value = "NULL";
    } else if (reader.skip({"select"}) && reader.skip_past("set_config") &&
               reader.position() + 3 < statement.tokens.size() &&
               statement.tokens[reader.position() + 1].text == "search_path") {
      value = quote(statement.tokens[reader.position() + 3].text);
    } else {
      return false;
    }
    has_own_path_ = true;
    if (session_ == nullptr) return true;
    const auto is_valid = [&] {
      set_path(value);
      return Strings{value};
    };
    if (!ask(is_valid).empty()) set_path(value);
    return true;
  }

  /// Preparing it resolves views and rules to their tables, and locks those as running it would.
  Strings tables_locked_by(const script::Statement& statement) {
    if (session_ == nullptr) return {};
    bool prepared = false;
    Strings tables = ask([&] {
      session_->query("SET LOCAL lock_timeout = '1ms'; PREPARE pgconc_forecast AS" +
                      spell(statement));
      prepared = true;
      return marks_->users_relations(locked_for_writing_sql, "rpf");
    });
    if (prepared) session_->query("DEALLOCATE pgconc_forecast");
    return tables;
  }

  Strings resolve(const SqlName& name) {
    if (session_ == nullptr) return {"table " + join(name.parts, ".")};
    const auto [entry, is_new] = resolved_.emplace(name.sql(), Strings());
    if (!is_new) return entry->second;
    return entry->second = ask([&] {
             const Rows plain = session_->query(
                 "SELECT FROM pg_class WHERE relkind = 'r' AND NOT relhastriggers AND oid = " +
                 name.lookup());
             if (plain.rows.empty()) forecast_.may_write_more = true;
             return marks_->users_relations("SELECT " + name.lookup(), "rpfmv");
           });
  }

  void add(const Strings& tables, bool restored) {
    forecast_.written.insert(tables.begin(), tables.end());
    if (restored) forecast_.restored.insert(tables.begin(), tables.end());
  }

  void note_calls(const script::Statement& statement) {
    const std::vector<script::Token>& tokens = statement.tokens;
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
      if (tokens[i].is_name() && tokens[i + 1].is("(")) called_.insert(quote(tokens[i].text));
    }
  }

  /// Only a volatile function may write. Those in C are the system's, or an extension's.
  void find_routines() {
    if (called_.empty()) return;
    const Rows rows = session_->query(fmt::format(R"(
        SELECT concat_ws('/', p.tableoid, p.oid, 0),
               pronamespace::regnamespace || '.' || quote_ident(proname)
        FROM pg_proc p JOIN pg_language l ON l.oid = prolang
        WHERE p.oid >= 16384 AND provolatile = 'v' AND lanname NOT IN ('c', 'internal')
          AND proname IN ({}))",
                                                  join({called_.begin(), called_.end()}, ", ")));
    if (rows.rows.empty()) return;
    forecast_.may_write_more = forecast_.runs_code = true;
    const ObjectKeys own = marks_->marked().all;
    for (std::size_t i = 0; i < rows.rows.size(); ++i) {
      if (own.count(rows.text(i, 0)) == 0) forecast_.routines.insert(rows.text(i, 1));
    }
  }

  Session* session_;
  bool is_setup_;
  std::set<std::string> created_;
  bool creates_unseen_;
  bool has_own_path_ = false;
  std::optional<Transaction> transaction_;
  std::optional<Marks> marks_;
  std::map<std::string, Strings> resolved_;
  std::set<std::string> called_;  ///< as SQL strings
  Forecast forecast_;
};

Forecaster::Forecaster(Session* session, std::string schema)
    : session_(session != nullptr && has_object_catalogs(*session) ? session : nullptr),
      schema_(std::move(schema)) {}

Forecast Forecaster::of_setup(const std::vector<script::Statement>& statements,
                              const std::string& path) {
  Reader reader(*this, true, path);
  for (const script::Statement& statement : statements) reader.read(statement);
  created_ = reader.created();
  creates_unseen_ = reader.creates_unseen();
  return reader.finish();
}

Forecast Forecaster::of(const std::vector<script::Statement>& statements, const std::string& path) {
  Reader reader(*this, false, path);
  for (const script::Statement& statement : statements) reader.read(statement);
  return reader.finish();
}

std::map<std::string, std::int64_t> count_writes(Session& session, const std::string& schema) {
  // What this session wrote, as in a set-up, may not have been reported yet.
  query_if_supported(session, "SELECT pg_stat_force_next_flush()");
  const std::optional<Rows> rows = query_if_supported(session, R"(
      SELECT concat_ws('/', 'pg_class'::regclass::oid, relid, 0),
             format('table %I.%I', schemaname, relname), n_tup_ins + n_tup_upd + n_tup_del
      FROM pg_stat_user_tables WHERE schemaname !~ '^pg_temp_')");
  std::map<std::string, std::int64_t> counts;
  if (!rows || !has_object_catalogs(session)) return counts;
  const ObjectKeys own = Marks(session, schema).marked().all;
  for (std::size_t i = 0; i < rows->rows.size(); ++i) {
    if (own.count(rows->text(i, 0)) == 0) counts[rows->text(i, 1)] = rows->integer(i, 2);
  }
  return counts;
}

}  // namespace pgconc::db
