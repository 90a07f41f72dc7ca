#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "pgconc/sql/commands.hpp"
#include "pgconc/sql/names.hpp"
#include "pgconc/sql/parameters.hpp"
#include "pgconc/sql/rewrite.hpp"
#include "pgconc/sql/routines.hpp"

namespace pgconc::sql {
namespace {

/// `answer` puts what it finds in a statement into words.
void expect_answers(std::initializer_list<std::pair<const char*, const char*>> cases,
                    const std::function<std::string(const Statement&)>& answer) {
  for (const auto& [sql, expected] : cases) EXPECT_EQ(answer(classify(sql).at(0)), expected) << sql;
}

TEST(Names, OnlyADropWithASchemaNamesItsObject) {
  expect_answers({{"DROP TABLE IF EXISTS a, s.b CASCADE", "s.b"},
                  {"DROP FUNCTION s.f(int, s.t), s.g", "s.f s.g"},
                  {"DROP TRIGGER g ON s.t", "s.t.g"},
                  {"DROP TRIGGER g ON t", ""},
                  {"DROP TEXT SEARCH DICTIONARY s.d", "s.d"},
                  {"DROP OPERATOR CLASS s.c USING btree", "s.c"},
                  {"DROP INDEX CONCURRENTLY s.i", "s.i"},
                  {"DROP SCHEMA s", "s"},
                  {"ALTER TABLE s.t DROP a", ""}},
                 [](const Statement& statement) {
                   Strings names;
                   for (const Strings& parts : dropped_by_name(Facts(statement)))
                     names.push_back(join(parts, "."));
                   return join(names, " ");
                 });
  EXPECT_THAT(parts_of_identity("g on s.\"T\""), testing::ElementsAre("s", "T", "g"));
}

TEST(Names, UnqualifiedObjectsIncludeThoseInBodies) {
  expect_answers({{"SELECT f(x) FROM a, s.b, g(1)", "a"},
                  {"SELECT FROM g(1)", "g"},
                  {"CALL p(1)", "p"},
                  {"DO $$ BEGIN TRUNCATE a; UPDATE b SET n = 1; END $$", "a b"},
                  {"CREATE FUNCTION f() RETURNS int AS 'SELECT n FROM a' LANGUAGE sql", "a f"}},
                 [](const Statement& statement) {
                   const std::set<std::string> names = unqualified_objects(statement);
                   return join({names.begin(), names.end()}, " ");
                 });
}

TEST(Commands, TellWhatTheSearchPathBecomes) {
  expect_answers({{"SET LOCAL search_path TO a, 'B'", "\"a\", \"B\""},
                  {"SET SCHEMA 'a'", "\"a\""},
                  {"SET search_path = DEFAULT", "default"},
                  {"RESET ALL", "default"},
                  {"SELECT pg_catalog.set_config('search_path', '', false)", ""},
                  {"SET work_mem = 1", "unchanged"},
                  {"RESET work_mem", "unchanged"}},
                 [](const Statement& statement) {
                   const std::optional<SearchPathChange> change = search_path_change(statement);
                   return change ? change->path.value_or("default") : "unchanged";
                 });
}

TEST(Routines, ASequenceIsKnownOnlyByAConstant) {
  expect_answers({{"SELECT nextval('s'), setval('t' || 'x', 1)", "s ?"},
                  {"SELECT setval(pg_get_serial_sequence('t', 'id'), 1)", "table t"},
                  {"SELECT setval(name, 1)", "?"}},
                 [](const Statement& statement) {
                   Strings names;
                   for (const SequenceCall& call : sequence_calls(statement))
                     names.push_back((call.names_table ? "table " : "") + call.name.value_or("?"));
                   return join(names, " ");
                 });
}

TEST(Parameters, TheTypeMattersWhereANumberIsOrderedOrPassed) {
  expect_answers({{"SELECT $1 < 10, $2 = 3", "1"},
                  {"SELECT $1::int < 10, length($2)", "2"},
                  {"INSERT INTO t VALUES ($1, coalesce($2, 0))", ""},
                  {"SELECT a FROM t WHERE $3 < b ORDER BY $1", "1"}},
                 [](const Statement& statement) {
                   Strings numbers;
                   for (const auto number : parameters_whose_type_matters(statement, {true, true}))
                     numbers.push_back(std::to_string(number));
                   return join(numbers, " ");
                 });
}

TEST(RowUse, GoesByTheUsersTables) {
  expect_answers({{"SELECT n FROM t FOR UPDATE", "looks"},
                  {"SELECT 1 FROM pg_catalog.pg_class", "none"},
                  {"SELECT f(1)", "unseen"},
                  {"INSERT INTO t VALUES (1)", "unseen"},
                  {"INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 1", "looks"},
                  {"WITH x AS (UPDATE t SET a = 1) SELECT 1", "updates"}},
                 [](const Statement& statement) {
                   const Strings uses = {"none", "looks", "updates", "unseen"};
                   return uses[static_cast<std::size_t>(statement.row_use)];
                 });
}

TEST(TableClause, IsFoundInAShortenedText) {
  EXPECT_EQ(table_clause("a.sql:1 SELECT coalesce(a, … FROM orders …"), "FROM orders");
  EXPECT_EQ(table_clause("a.sql:1 WITH x AS … UPDATE stock …"), "UPDATE stock");
}

RC_GTEST_PROP(Facts, StayWithinAnyStatement, ()) {
  const Strings words = split(
      "select from join ( ) , . a update set delete insert into only as on drop create table index "
      "truncate copy using where = 1 $1 for",
      ' ');
  const std::string sql = join(*rc::gen::container<Strings>(rc::gen::elementOf(words)), " ");
  for (const Statement& statement : classify(sql)) {
    for (const TableUse& table : Facts(statement).tables)
      RC_ASSERT(table.first_token < table.end_token && table.end_token <= statement.tokens.size());
  }
}

}  // namespace
}  // namespace pgconc::sql
