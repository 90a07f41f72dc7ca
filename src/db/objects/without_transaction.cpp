#include <fmt/core.h>

#include "audit.hpp"
#include "pgconc/sql/names.hpp"
#include "pgconc/sql/rewrite.hpp"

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
        statement_(sql::classify(command.sql).front()),
        facts_(statement_) {}

  void run(bool takes_new_objects) {
    constexpr std::string_view server_wide[] = {"database", "tablespace", "subscription", "system"};
    if (contains(server_wide, facts_.definition.type)) {
      if (protection_.scope != Protection::Scope::nothing) judge_server_wide();
    } else if (!protection_.covers_tables()) {
      // No table is the user's.
    } else if (facts_.command == "create" && facts_.definition.type == "index") {
      const Strings table = users(lookup(facts_.definition.table));
      if (!table.empty()) announce("adds an index to your " + table.front());
      if (!table.empty() && takes_new_objects) return build_own_index();
    } else if (facts_.command == "drop") {
      judge_drop_of_index();
    } else if (statement_.role == sql::Role::call) {
      announce("this commits by itself, so pgconc cannot see or undo what it does to your tables");
    } else if (facts_.command != "vacuum" || facts_.mentions("full")) {
      announce_maintenance();
    }
    execute(session_, command_);
  }

 private:
  const sql::QualifiedName& name() const { return facts_.definition.names.at(0); }

  Strings users(const std::string& numbers) const {
    return marks_.users_relations("SELECT unnest(ARRAY[" + numbers + "])", "rpmiI");
  }

  void announce(const std::string& text) const {
    protection_.permit({command_.location.with(text + ".")});
  }

  void judge_server_wide() const {
    const std::string& type = facts_.definition.type;
    const std::string object = type + " " + join(name().parts, ".");
    if (facts_.command == "drop") {
      throw RunError(fmt::format("{}: pgconc does not drop your {}; that could not be rolled back",
                                 command_.location.text(), object));
    }
    if (facts_.command == "create") {
      protection_.announce(fmt::format("{}: creates {}, which pgconc leaves behind.",
                                       command_.location.text(), object));
    } else {
      announce(fmt::format("{} your {}",
                           facts_.command == "alter" ? "alters" : "rewrites indexes of",
                           type == "system" ? "server" : object));
    }
  }

  void judge_drop_of_index() const {
    const Strings index = users(lookup(name()));
    if (index.empty()) return;
    if (name().has_schema()) return announce("drops your " + index.front());
    throw RunError(
        fmt::format("{} would drop your {}, so pgconc did not run it. An object of yours is "
                    "dropped only if a DROP statement names it with its schema",
                    command_.location.text(), index.front()));
  }

  /// VACUUM FULL, CLUSTER, REINDEX and DETACH PARTITION. A keyword is the name of no relation.
  void announce_maintenance() const {
    Strings numbers = {lookup({})};
    for (const sql::QualifiedName& each : qualified_names(statement_))
      numbers.push_back(lookup(each));
    const std::string list = join(numbers, ", ");
    const char* const verb = facts_.command == "alter" ? "alters" : "rewrites";
    if (const Strings found = users(list); !found.empty()) {
      announce(fmt::format("{} your {}", verb, join(found, ", ")));
    } else if (session_.query("SELECT coalesce(" + list + ") IS NULL").is_true()) {
      announce("this names no table, and so may lock and rewrite yours");
    }
  }

  /// The index exists long before it can be marked, and stays if the command fails. So it is built
  /// under a name that tells whose it is, and gets its own name together with its mark.
  void build_own_index() const {
    const sql::QualifiedName& wanted = name();
    const auto find = [&](const std::string& index_name) {
      return session_.query(fmt::format(
          "SELECT i.oid::regclass, concat_ws('/', i.tableoid, i.oid, 0), i.oid FROM pg_class i "
          "JOIN pg_class t USING (relnamespace) WHERE t.oid = {} AND i.relname = {}",
          lookup(facts_.definition.table), quote(index_name)));
    };
    if (!wanted.is_empty() && !find(wanted.bare()).rows.empty()) {
      execute(session_, command_);  // it fails, or does nothing
      return;
    }
    const std::string unfinished = marks_.name_of_unfinished_index();
    FileCommand renamed = command_;
    renamed.sql = fmt::format("CREATE {} INDEX CONCURRENTLY {} {}",
                              contains(facts_.definition.modifiers, "unique") ? "UNIQUE" : "",
                              quote_name(unfinished), sql::from_keyword(command_.sql, "on"));
    execute(session_, renamed);
    Transaction transaction(session_);
    const Rows index = find(unfinished);
    renamed.sql =
        fmt::format("ALTER INDEX {} RENAME TO {}", index.text(),
                    wanted.is_empty() ? "pgconc_index_" + index.text(0, 2) : wanted.sql());
    execute(session_, renamed);
    if (marks_.mark({index.text(0, 1)}).empty()) transaction.commit();
  }

  Session& session_;
  Marks& marks_;
  const Protection& protection_;
  const FileCommand& command_;
  sql::Statement statement_;
  sql::Facts facts_;
};

}  // namespace

void run_without_transaction(Session& session, Marks& marks, const Protection& protection,
                             const FileCommand& command, bool takes_new_objects) {
  LoneStatement(session, marks, protection, command).run(takes_new_objects);
}

}  // namespace pgconc::db
