#include <fmt/core.h>

#include "audit.hpp"
#include "sql_names.hpp"

namespace pgconc::db {
namespace {

/// Nothing can be rolled back here, so each kind of statement is judged beforehand.
class LoneStatement {
 public:
  LoneStatement(Session& session, Marks& marks, const Protection& protection,
                const FileCommand& command)
      : session_(session),
        marks_(marks),
        protection_(protection),
        command_(command),
        statement_(sql::classify(command.sql).front()) {}

  void run(bool takes_new_objects) {
    const bool builds_index = statement_.starts_with({"create", "index"}) ||
                              statement_.starts_with({"create", "unique", "index"});
    if (statement_.has_at(1, {"database"}) || statement_.has_at(1, {"tablespace"}) ||
        statement_.has_at(1, {"subscription"}) || statement_.has_at(1, {"system"})) {
      if (protection_.scope != Protection::Scope::nothing) judge_server_wide();
    } else if (!protection_.covers_tables()) {
      // No table is the user's.
    } else if (builds_index) {
      const Strings table = users(targets_of(statement_).at(0).name.lookup());
      if (!table.empty()) announce("adds an index to your " + table.front());
      if (!table.empty() && takes_new_objects) return build_own_index();
    } else if (statement_.starts_with({"drop"})) {
      judge_drop_of_index();
    } else if (statement_.role == sql::Role::call) {
      announce("this commits by itself, so pgconc cannot see or undo what it does to your tables");
    } else if (!statement_.starts_with({"vacuum"}) || statement_.has({"full"})) {
      announce_maintenance();
    }
    execute(session_, command_);
  }

 private:
  Strings users(const std::string& numbers) const {
    return marks_.users_relations("SELECT unnest(ARRAY[" + numbers + "])", "rpmiI");
  }

  void announce(const std::string& text) const {
    protection_.permit({fmt::format("{}: {}.", command_.where, text)});
  }

  void judge_server_wide() const {
    const std::string& type = statement_.tokens[1].text;
    NameReader reader(statement_, 2);
    reader.skip({"if", "exists"});
    const std::string object = type + " " + join(reader.name().parts, ".");
    if (statement_.starts_with({"drop"})) {
      throw RunError(fmt::format("{}: pgconc does not drop your {}; that could not be rolled back",
                                 command_.where, object));
    }
    if (statement_.starts_with({"create"})) {
      protection_.announce(
          fmt::format("{}: creates {}, which pgconc leaves behind.", command_.where, object));
    } else {
      announce(fmt::format("{} your {}",
                           statement_.starts_with({"alter"}) ? "alters" : "rewrites indexes of",
                           type == "system" ? "server" : object));
    }
  }

  void judge_drop_of_index() const {
    NameReader reader(statement_);
    reader.skip_past("concurrently");
    reader.skip({"if", "exists"});
    const SqlName name = reader.name();
    const Strings index = users(name.lookup());
    if (index.empty()) return;
    if (name.has_schema()) return announce("drops your " + index.front());
    throw RunError(
        fmt::format("{} would drop your {}, so pgconc did not run it. An object of yours is "
                    "dropped only if a DROP statement names it with its schema",
                    command_.where, index.front()));
  }

  /// VACUUM FULL, CLUSTER, REINDEX and DETACH PARTITION. A keyword is the name of no relation.
  void announce_maintenance() const {
    Strings numbers = {SqlName().lookup()};
    for (NameReader reader(statement_, 1); reader.position() < statement_.tokens.size();) {
      const SqlName name = reader.name();
      if (!name.parts.empty()) {
        numbers.push_back(name.lookup());
      } else if (reader.position() < statement_.tokens.size()) {
        reader.pass_token();
      }
    }
    const std::string list = join(numbers, ", ");
    const char* const verb = statement_.starts_with({"alter"}) ? "alters" : "rewrites";
    if (const Strings found = users(list); !found.empty()) {
      announce(fmt::format("{} your {}", verb, join(found, ", ")));
    } else if (session_.query("SELECT coalesce(" + list + ") IS NULL").is_true()) {
      announce("this names no table, and so may lock and rewrite yours");
    }
  }

  /// The command's text from the token at `position` on, which is the word ON.
  std::string text_from_on(std::size_t position) const {
    const std::string_view sql = command_.sql;
    for (std::size_t end = 2; end <= sql.size(); ++end) {
      if (to_lower(sql.substr(end - 2, 2)) != "on") continue;
      const std::vector<sql::Statement> start = sql::classify(sql.substr(0, end));
      if (!start.empty() && start.front().has_at(position, {"on"}))
        return std::string(sql.substr(end - 2));
    }
    throw RunError(command_.where + ": cannot find the table of this index");
  }

  /// The index exists long before it can be marked, and stays if the command fails. So it is built
  /// under a name that tells whose it is, and gets its own name together with its mark.
  void build_own_index() const {
    NameReader reader(statement_);
    reader.skip_past("concurrently");
    reader.skip({"if", "not", "exists"});
    const SqlName wanted = statement_.has_at(reader.position(), {"on"}) ? SqlName() : reader.name();
    const auto find = [&](const std::string& name) {
      return session_.query(fmt::format(
          "SELECT i.oid::regclass, concat_ws('/', i.tableoid, i.oid, 0), i.oid FROM pg_class i "
          "JOIN pg_class t USING (relnamespace) WHERE t.oid = {} AND i.relname = {}",
          targets_of(statement_).at(0).name.lookup(), quote(name)));
    };
    if (!wanted.parts.empty() && !find(wanted.parts.back()).rows.empty()) {
      execute(session_, command_);  // it fails, or does nothing
      return;
    }
    const std::string unfinished = marks_.name_of_unfinished_index();
    FileCommand renamed = command_;
    renamed.sql = fmt::format("CREATE {} INDEX CONCURRENTLY {} {}",
                              statement_.has_at(1, {"unique"}) ? "UNIQUE" : "",
                              quote_name(unfinished), text_from_on(reader.position()));
    execute(session_, renamed);
    Transaction transaction(session_);
    const Rows index = find(unfinished);
    renamed.sql =
        fmt::format("ALTER INDEX {} RENAME TO {}", index.text(),
                    wanted.parts.empty() ? "pgconc_index_" + index.text(0, 2) : wanted.sql());
    execute(session_, renamed);
    if (marks_.mark({index.text(0, 1)}).empty()) transaction.commit();
  }

  Session& session_;
  Marks& marks_;
  const Protection& protection_;
  const FileCommand& command_;
  sql::Statement statement_;
};

}  // namespace

void run_without_transaction(Session& session, Marks& marks, const Protection& protection,
                             const FileCommand& command, bool takes_new_objects) {
  LoneStatement(session, marks, protection, command).run(takes_new_objects);
}

}  // namespace pgconc::db
