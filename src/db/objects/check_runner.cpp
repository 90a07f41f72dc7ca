#include <fmt/core.h>

#include "marks.hpp"
#include "pgconc/db/protection.hpp"
#include "pgconc/sql/facts.hpp"
#include "pgconc/sql/routines.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::db {
namespace {

void refuse_check(const FileCommand& command, const std::string& objection) {
  if (!objection.empty()) throw SqlError(command.location.with(objection), "");
}

/// The user's sequences that the check would advance, by a call or by the default of a column.
/// `error` is what a read-only transaction said of it.
Strings sequences_at_risk(Session& session, const Marks& marks, const FileCommand& command,
                          const std::string& error) {
  Strings called;
  Strings filled = {lookup({})};
  Strings written = filled;
  std::set<std::string> routines = {"NULL"};
  for (const sql::Statement& statement : sql::classify(command.sql)) {
    const sql::Facts facts(statement);
    for (const std::string& name : facts.functions) routines.insert(quote(name));
    const std::string* const body = sql::body_of(statement);
    if (body != nullptr && to_lower(*body).find("setval") != std::string::npos)
      return {"sequences"};
    for (const sql::SequenceCall& call : sequence_calls(statement)) {
      if (!call.name || call.names_table) return {"sequences"};
      called.push_back(fmt::format("to_regclass({})::oid", quote(*call.name)));
    }
    for (const sql::TableUse& table : facts.tables) {
      using Action = sql::TableUse::Action;
      if (table.action == Action::insert || table.action == Action::merge)
        filled.push_back(lookup(table.name));
      if (table.action != Action::read) written.push_back(lookup(table.name));
    }
  }
  // The server names the function in every language. A call that does not show is in another.
  if (called.empty() && (has_text(error, "nextval()") || has_text(error, "setval()")))
    return {"sequences"};
  // The read-only try ended at the first write, and a function or a trigger may come after that.
  const Rows movers = session.query(fmt::format(R"(
      SELECT FROM pg_proc WHERE oid >= 16384 AND prosrc ~* '(set|next)val'
        AND (proname IN ({}) OR oid IN (SELECT tgfoid FROM pg_trigger WHERE tgrelid IN ({}))))",
                                                join(routines, ", "), join(written, ", ")));
  if (!movers.rows.empty()) return {"sequences"};
  return marks.users_relations(fmt::format(R"(
      SELECT unnest(ARRAY[{0}]::oid[])
      UNION SELECT refobjid FROM pg_attrdef a
            JOIN pg_depend ON (classid, objid) = (a.tableoid, a.oid) WHERE adrelid IN ({1})
      UNION SELECT objid FROM pg_depend WHERE deptype = 'i' AND refobjid IN ({1}))",
                                           join(called, ", "), join(filled, ", ")),
                               "S");
}

}  // namespace

Rows run_read_only(Session& session, const FileCommand& command) {
  refuse_check(command, objection_to_check(command.sql));
  // Nothing inside a subtransaction can turn this off.
  session.query("SAVEPOINT pgconc_check; SET TRANSACTION READ ONLY; SAVEPOINT pgconc");
  return execute(session, command);
}

Rows run_check(Session& session, const FileCommand& command, const Protection& protection) {
  refuse_check(command, objection_to_check(command.sql));
  if (!protection.covers_tables()) return execute(session, command);
  std::string refusal;
  try {
    return run_read_only(session, command);
  } catch (const SqlError& error) {
    if (error.sqlstate() != sqlstate::read_only_sql_transaction) throw;
    refusal = error.what();
  }
  session.query("ROLLBACK TO pgconc_check");
  const Marks marks(session, protection.schema);
  if (const Strings risked = sequences_at_risk(session, marks, command, refusal); !risked.empty()) {
    refuse_check(command, fmt::format("a check must change nothing, and this one could advance "
                                      "your {}, which no rollback undoes",
                                      join(risked, ", ")));
  }
  // A trigger or a function may advance one all the same.
  const auto announce_advanced = [&] {
    session.query("ROLLBACK TO pgconc_check");
    const Strings advanced = marks.users_relations(locked_for_writing_sql, "S");
    if (advanced.empty()) return;
    protection.announce(fmt::format("{}: this check advanced your {}, which no rollback undoes.",
                                    command.location.text(), join(advanced, ", ")));
  };
  Rows rows;
  try {
    rows = execute(session, command);
  } catch (const SqlError&) {
    announce_advanced();
    throw;
  }
  announce_advanced();
  return rows;
}

}  // namespace pgconc::db
