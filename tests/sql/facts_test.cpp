#include "pgconc/sql/facts.hpp"

#include <gmock/gmock.h>

#include "pgconc/sql/rewrite.hpp"

namespace pgconc::sql {
namespace {

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

Facts facts_of(std::string_view sql) {
  return Facts(classify(sql).at(0));
}

TEST(Facts, ListEachTableWithItsUse) {
  const Strings actions = {"read",     "insert", "update", "delete", "merge",
                           "truncate", "create", "alter",  "drop"};
  for (const auto& [sql, expected] : Cases{
           {"SELECT 1", ""},
           {"SELECT * FROM db.Shop.\"A\" x, b AS y LEFT JOIN c USING (id), d WHERE e IN (f, g)",
            "read shop.A x, read b y, read c, read d"},
           {"SELECT extract(day FROM placed), a IS DISTINCT FROM b FROM t ORDER BY a, b", "read t"},
           {"SELECT FROM (a JOIN b ON f(x, y)), unnest(z), LATERAL (SELECT p, q FROM c) s",
            "read a, read b, read c"},
           {"SELECT FROM t FOR UPDATE OF t SKIP LOCKED", "read t"},
           {"TABLE t", "read t"},
           {"SELECT a INTO TEMP TABLE n FROM t", "create n, read t"},
           {"INSERT INTO t (a) SELECT a FROM s ON CONFLICT (a) DO UPDATE SET b = 1, c = 2",
            "insert t, read s"},
           {"UPDATE ONLY t AS x SET a = 1, b = 2 FROM s, r", "update t x, read s, read r"},
           {"UPDATE $1 SET a = 1", ""},
           {"DELETE FROM t USING s, r RETURNING a, b", "delete t, read s, read r"},
           {"MERGE INTO t USING s ON a = b WHEN MATCHED THEN UPDATE SET a = 1", "merge t, read s"},
           {"WITH x AS (DELETE FROM a RETURNING *) INSERT INTO b TABLE x",
            "delete a, insert b, read x"},
           {"IF found THEN UPDATE t SET a = 1", "update t"},
           {"TRUNCATE TABLE a, ONLY s.b CASCADE", "truncate a, truncate s.b"},
           {"COPY t (a) FROM stdin", "insert t"},
           {"COPY t TO stdout", "read t"},
           {"COPY (DELETE FROM t RETURNING a) TO stdout", "delete t"},
           {"CREATE UNLOGGED TABLE IF NOT EXISTS t (a int REFERENCES s (a))", "create t, read s"},
           {"CREATE UNIQUE INDEX CONCURRENTLY ON ONLY t USING btree (a)", "alter t"},
           {"CREATE TRIGGER g AFTER UPDATE OF a, b ON t EXECUTE FUNCTION f()", "alter t"},
           {"CREATE RULE r AS ON INSERT TO v DO DELETE FROM t", "read t"},
           {"ALTER TABLE IF EXISTS ONLY t ADD a int", "alter t"},
           {"REFRESH MATERIALIZED VIEW CONCURRENTLY v", "alter v"},
           {"DROP MATERIALIZED VIEW IF EXISTS a, s.b", "drop a, drop s.b"},
           {"DROP FUNCTION f(int, text)", ""}}) {
    Strings uses;
    for (const TableUse& table : facts_of(sql).tables) {
      uses.push_back(actions[static_cast<std::size_t>(table.action)] + " " +
                     join(table.name.parts, ".") + (table.alias.empty() ? "" : " " + table.alias));
    }
    EXPECT_EQ(join(uses, ", "), expected) << sql;
  }
}

TEST(Facts, GiveAWithTheKindAndTableOfItsFirstWrite) {
  const Facts facts = facts_of("WITH x AS (SELECT FROM a) UPDATE b SET n = 1");
  EXPECT_EQ(facts.command, "with");
  EXPECT_EQ(facts.kind, Facts::Kind::update);
  EXPECT_EQ(facts.main_table()->name.bare(), "b");
  EXPECT_TRUE(facts_of("UPDATE $1 SET a = 1").changes_rows);
  EXPECT_FALSE(facts_of("SELECT FROM t FOR UPDATE").changes_rows);
}

TEST(Facts, TellTheSetOfAWriteFromThatOfASetting) {
  for (const char* sql : {"UPDATE t SET a = a + 1, b = f(1, 2), c = (SELECT c FROM s) WHERE b = 1",
                          "UPDATE t SET (a, b) = (1, b)",
                          "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 1"})
    EXPECT_TRUE(facts_of(sql).sets_columns) << sql;
  EXPECT_FALSE(facts_of("SET work_mem = 1").sets_columns);
}

TEST(Facts, ListTheValuesOfConditions) {
  Strings found;
  for (const Predicate& each :
       facts_of("UPDATE t SET a = $1 WHERE t.id = $2 AND n >= 5 AND s IN ('x')").predicates) {
    found.push_back(each.column + each.sign + each.constant + "$" + std::to_string(each.parameter));
  }
  EXPECT_THAT(found, testing::ElementsAre("id=$2", "n>=5$0", "x$0"));
}

TEST(Facts, FindTheStrongestRowLock) {
  const std::pair<std::string, RowLock> cases[] = {{"WHERE a = 'for update'", RowLock::none},
                                                   {"FOR KEY SHARE", RowLock::key_share},
                                                   {"FOR SHARE", RowLock::share},
                                                   {"FOR NO KEY UPDATE", RowLock::no_key_update},
                                                   {"FOR UPDATE FOR SHARE", RowLock::update}};
  for (const auto& [clause, lock] : cases)
    EXPECT_EQ(facts_of("SELECT FROM t " + clause).row_lock, lock) << clause;
}

TEST(Rewrite, LeavesStringsAndCommentsAlone) {
  const ParameterSplit split = split_at_parameters("SELECT $2, '$1' /* $3 */, $1");
  EXPECT_THAT(split.pieces, testing::ElementsAre("SELECT ", ", '$1' /* $3 */, ", ""));
  EXPECT_THAT(split.numbers, testing::ElementsAre(2, 1));
  EXPECT_EQ(replace_quoted("a 'b' \"c\" -- 'd'", [](auto) { return "x"; }), "a x x -- 'd'");
  EXPECT_EQ(without_values("SELECT 1,/* a */'b' FROM t WHERE c = 'd"),
            "SELECT ?, ? FROM t WHERE c = …");
  EXPECT_EQ(without_trailing_comments("SELECT '--' -- a\n"), "SELECT '--'");
  EXPECT_EQ(leading_string("'a''b', 'c'"), "'a''b'");
  EXPECT_EQ(string_value(" 'a''b' "), "a'b");
  EXPECT_EQ(string_value("'a' || 'b'"), std::nullopt);
}

}  // namespace
}  // namespace pgconc::sql
