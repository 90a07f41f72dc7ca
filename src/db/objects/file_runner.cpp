#include "file_runner.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/db/protection.hpp"
#include "pgconc/sql/commands.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::db {
namespace {

using sql::Role;

class FileRunner {
 public:
  FileRunner(Session& session, const FileRules& rules, FileWatcher& watcher)
      : session_(session), rules_(rules), watcher_(watcher) {}

  void run(const std::vector<FileCommand>& commands) {
    for (auto next = commands.begin(); next != commands.end() || !entered_;) {
      Transaction transaction(session_, rules_.may_commit ? "ISOLATION LEVEL READ COMMITTED"
                                                          : "ISOLATION LEVEL REPEATABLE READ");
      if (!std::exchange(entered_, true)) rules_.enter();
      watcher_.transaction_began();
      Step step = Step::done;
      while (next != commands.end() && (step = try_inside(*next++)) == Step::done) {
      }
      watcher_.before_commit();
      transaction.commit();
      if (step == Step::needs_no_transaction) run_alone(*std::prev(next));
    }
  }

 private:
  enum class Step : std::uint8_t { done, commits, needs_no_transaction };

  Step try_inside(const FileCommand& command) {
    const std::vector<sql::Statement> statements = sql::classify(command.sql);
    const Role role = statements.size() == 1 ? statements.front().role : Role::other;
    if (role == Role::commit && rules_.may_commit) return Step::commits;
    if (role == Role::begin || role == Role::commit || role == Role::set_transaction)
      return Step::done;
    const bool may_commit = role == Role::call && rules_.may_commit;
    const bool may_go_alone =
        may_commit || (statements.size() == 1 && may_refuse_transaction(statements.front()));
    if (may_go_alone) session_.query("SAVEPOINT pgconc");
    try {
      with_path_for(command, true, [&] { execute(session_, command); });
    } catch (const SqlError& error) {
      if (may_go_alone &&
          error.sqlstate() == (may_commit ? sqlstate::invalid_transaction_termination
                                          : sqlstate::active_sql_transaction)) {
        session_.query("ROLLBACK TO pgconc");
        return Step::needs_no_transaction;
      }
      watcher_.command_failed();
      if (error.sqlstate() != sqlstate::invalid_transaction_termination) throw;
      throw RunError(
          fmt::format("{}. pgconc checks the file's changes before it commits them, so a DO block "
                      "or a procedure in it cannot commit. Use --load for such a file",
                      error.what()));
    }
    if (may_go_alone) session_.query("RELEASE pgconc");
    return Step::done;
  }

  void run_alone(const FileCommand& command) {
    if (session_.pooling() == pq::Pooling::transaction)
      demand_admin_target(command.location.with("this"));
    if (command.keyword != "discard")
      return with_path_for(command, false, [&] { watcher_.run_alone(command); });
    // DISCARD ALL itself would give up the schema's lock.
    session_.reset_settings();
    discard_session_objects(session_);
    rules_.enter();
  }

  template <typename Action>
  void with_path_for(const FileCommand& command, bool in_transaction, const Action& action) {
    if (command.keyword != "drop" || rules_.schema_for_drops.empty()) return action();
    const Rows own =
        session_.query("SELECT current_setting('search_path') WHERE current_schema() = " +
                       quote(rules_.schema_for_drops));
    if (own.rows.empty()) return action();
    // A command that sets the path after a "\;" keeps it.
    const auto change = [&](const std::string& from, const std::string& to) {
      session_.query(fmt::format(
          "SELECT set_config('search_path', {}, {}) WHERE current_setting('search_path') = {}",
          quote(to), in_transaction, quote(from)));
    };
    const std::string narrow = quote_name(rules_.schema_for_drops);
    change(own.text(), narrow);
    action();
    change(narrow, own.text());
  }

  Session& session_;
  const FileRules& rules_;
  FileWatcher& watcher_;
  bool entered_ = false;
};

std::string objection_to_copy(const sql::Statement& statement) {
  if (copies_through_client(statement, "from"))
    return "COPY FROM stdin takes its rows from the file, which only psql does";
  return copies_through_client(statement, "to") ? "COPY TO stdout has nowhere to write to" : "";
}

bool ends_transaction(const sql::Statement& statement) {
  return sql::ends_block(statement.role) || statement.role == Role::commit_prepared ||
         statement.role == Role::rollback_prepared;
}

}  // namespace

bool copies_from_stdin(std::string_view sql) {
  const std::vector<sql::Statement> statements = sql::classify(sql);
  return any_of(statements, [](const sql::Statement& statement) {
    return copies_through_client(statement, "from");
  });
}

std::string objection_to_setup(std::string_view sql) {
  const std::vector<sql::Statement> statements = sql::classify(sql);
  for (const sql::Statement& statement : statements) {
    if (statement.role == Role::rollback) return "a set-up or reset cannot roll back";
    if (statement.role == Role::begin || statement.role == Role::commit) {
      if (statements.size() == 1) continue;
      return "in a set-up or reset, BEGIN and COMMIT must stand alone, without \\;";
    }
    if (ends_transaction(statement)) return "a set-up or reset cannot use two-phase commit";
    if (std::string objection = objection_to_copy(statement); !objection.empty()) return objection;
  }
  return {};
}

std::string objection_to_check(std::string_view sql) {
  for (const sql::Statement& statement : sql::classify(sql)) {
    if (ends_transaction(statement))
      return "a check must change nothing, so it cannot commit or end its transaction";
    if (std::string objection = objection_to_copy(statement); !objection.empty()) return objection;
  }
  return {};
}

void run_file(Session& session, const std::vector<FileCommand>& commands, const FileRules& rules,
              FileWatcher& watcher) {
  // A variable's text may have brought statements that the file does not show.
  for (const FileCommand& command : commands) {
    if (const std::string objection = objection_to_setup(command.sql); !objection.empty())
      throw RunError(command.location.with(objection));
  }
  FileRunner(session, rules, watcher).run(commands);
}

void discard_session_objects(Session& session) {
  if (session.pooling() != pq::Pooling::transaction)
    query_if_supported(session, "CLOSE ALL; DEALLOCATE ALL; DISCARD TEMP");
}

}  // namespace pgconc::db
