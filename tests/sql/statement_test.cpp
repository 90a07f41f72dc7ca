#include "pgconc/sql/statement.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "pgconc/base/text.hpp"

namespace pgconc::sql {
namespace {

bool any_part(std::string_view sql, bool Statement::*property) {
  const std::vector<Statement> statements = classify(sql);
  return std::any_of(statements.begin(), statements.end(),
                     [&](const Statement& statement) { return statement.*property; });
}

TEST(Classifying, TellsWhatAStatementDoesToItsTransaction) {
  const std::vector<std::pair<const char*, Role>> cases = {
      {"/* commit */ start transaction", Role::begin},
      {"END WORK AND NO CHAIN", Role::commit},
      {"abort", Role::rollback},
      {"ROLLBACK -- to\n", Role::rollback},
      {"ROLLBACK\nTO\ns", Role::rollback_to_savepoint},
      {"PREPARE TRANSACTION 'as'", Role::prepare},
      {"PREPARE transaction AS SELECT", Role::other},
      {"COMMIT PREPARED 'a;b'", Role::commit_prepared},
      {"ROLLBACK PREPARED ' to '", Role::rollback_prepared},
      {"SET LOCAL transaction_isolation TO 'serializable'", Role::set_transaction},
      {"DO $x$ BEGIN COMMIT; END $x$", Role::call},
      {"CREATE INDEX CONCURRENTLY ON t (n)", Role::maintenance},
      {"CREATE PROCEDURE p() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END;", Role::other},
      {"SELECT CASE WHEN true THEN 1 END, 'a;b', E'\\'; commit', \"a;end\"", Role::other}};
  for (const auto& [sql, role] : cases) {
    const std::vector<Statement> statements = classify(sql);
    ASSERT_EQ(statements.size(), 1U) << sql;
    EXPECT_EQ(statements[0].role, role) << sql;
    EXPECT_FALSE(statements[0].chains) << sql;
  }
  EXPECT_TRUE(any_part("select 1;;commit and\nchain", &Statement::chains));
  EXPECT_THAT(classify(" ; -- nothing"), testing::IsEmpty());
}

TEST(Classifying, ReadsTheModesOfATransaction) {
  Modes modes = classify("BEGIN READ ONLY, ISOLATION LEVEL READ COMMITTED")[0].modes;
  EXPECT_EQ(modes.sql(), " isolation level read committed read only");
  modes.update(classify("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE NOT DEFERRABLE")[0].modes);
  modes.update(classify("SET transaction_read_only = off")[0].modes);
  EXPECT_EQ(modes.sql(), " isolation level serializable read write not deferrable");
  EXPECT_TRUE(classify("BEGIN TRANSACTION")[0].modes.is_empty());
  EXPECT_TRUE(any_part("SELECT set_config('default_transaction_isolation', $1, false)",
                       &Statement::names_level));
  EXPECT_FALSE(any_part("BEGIN /* isolation level serializable */", &Statement::names_level));
}

TEST(Classifying, FindsWhatOutlastsATransaction) {
  for (const char* sql :
       {"SET work_mem = '1GB'", "select 1;set\tsession role x;", "RESET ALL", "PREPARE p AS SELECT",
        "SET LOCAL a.b = 1; SET a.c = 2", "SELECT pg_advisory_lock(1)", "LISTEN x",
        "SELECT set_config('a.b', '1', false)", "CREATE TEMP TABLE t ()", "DISCARD ALL",
        "SELECT set_config('a.b', f(1, true), $1)", "CREATE GLOBAL TEMPORARY TABLE t ()",
        "SELECT 1 INTO TEMP t", "CREATE TABLE pg_temp.t ()", "DO $$ BEGIN SET a.b = 1; END $$",
        "DECLARE c CURSOR WITH HOLD FOR SELECT", "CREATE OR REPLACE TEMP VIEW v AS SELECT"}) {
    EXPECT_TRUE(any_part(sql, &Statement::outlasts_transaction)) << sql;
  }
  for (const char* sql :
       {"", ";", "UPDATE t SET x = 1", "SET LOCAL work_mem = '1GB'", "SET TRANSACTION READ ONLY",
        "SELECT pg_advisory_xact_lock(1)", "SELECT set_config('a.b', '1', true), false",
        "CREATE TEMP TABLE t () ON COMMIT DROP", "CREATE FUNCTION f() SET a.b = 1 AS ''",
        "SELECT '; set a = 1', 'pg_advisory_lock(1)'", "INSERT INTO temp VALUES (1)",
        "DECLARE c CURSOR FOR SELECT", "DO $$ BEGIN UPDATE t SET a = 1; END $$"}) {
    EXPECT_FALSE(any_part(sql, &Statement::outlasts_transaction)) << sql;
  }
}

TEST(Classifying, FindsTheLineFromWhichABodyMayHaveCommitted) {
  const auto of = [](std::string_view body) {
    const Commits commits =
        commits_of_body(body, [](const std::string& name) { return name == "p"; });
    return std::pair(commits.ever, commits.from_line);
  };
  const int never = Commits::never;
  EXPECT_EQ(of("BEGIN RAISE 'commit'; CALL q(); ROLLBACK; END"), std::pair(false, never));
  EXPECT_EQ(of("BEGIN a; IF b THEN COMMIT; RETURN; END IF; END"), std::pair(true, never));
  EXPECT_EQ(of("BEGIN a;\nIF b THEN\nCOMMIT; END IF;\nc; END"), std::pair(true, 3));
  EXPECT_EQ(of("BEGIN a;\nCALL s.p(1); END"), std::pair(true, 2));
  EXPECT_EQ(of("BEGIN LOOP a; END LOOP;\nFOR i IN\n1..2 LOOP\nb;\nCOMMIT; END LOOP; END"),
            std::pair(true, 2));
}

RC_GTEST_PROP(Classifying, TakesNoTextInQuotesOrCommentsForSql, ()) {
  const std::string text = join(
      *rc::gen::container<Strings>(rc::gen::element<std::string>(
          ";", " commit", " and chain", " set x", "'", "\"", "(", "$$", "--", "\\", " to ", "\n")),
      "");
  for (const std::string& hidden :
       {"'" + replace_all(text, "'", "''") + "'", "\"" + replace_all(text, "\"", "\"\"") + "\"",
        "$q$" + text + " $q$", "/*" + text + "*/"}) {
    const std::vector<Statement> statements = classify("SELECT " + hidden + "; ROLLBACK " + hidden);
    RC_ASSERT(statements.size() == 2U);
    RC_ASSERT(statements[0].role == Role::other && !statements[0].outlasts_transaction);
    RC_ASSERT(statements[1].role == Role::rollback && !statements[1].chains);
  }
}

TEST(TableClause, NamesTheTableThatAStatementWorksOn) {
  const std::pair<const char*, const char*> cases[] = {
      {"a.sql:1 UPDATE ONLY Stock SET n = (SELECT 1 FROM other)", "UPDATE ONLY Stock"},
      {"insert into shop.\"A \"\"b\" VALUES (:x)", "into shop.\"A \"\"b\""},
      {"SELECT ' FROM a', x IS DISTINCT FROM y FROM b FOR UPDATE SKIP LOCKED", "FROM b"},
      {"WITH gone AS (DELETE FROM jobs RETURNING id) SELECT count(*) FROM gone", "FROM gone"},
      {"SELECT (SELECT max(id) FROM jobs)", "FROM jobs"},
      {"SELECT 1", ""},
      {"SELECT 'never closed FROM a", ""}};
  for (const auto& [sql, clause] : cases) EXPECT_EQ(table_clause(sql), clause) << sql;
}

}  // namespace
}  // namespace pgconc::sql
