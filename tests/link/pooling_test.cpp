#include "pgconc/link/pooling.hpp"

#include <gtest/gtest.h>

namespace pgconc::link {
namespace {

TEST(Pooling, FindsWhatOutlastsATransaction) {
  for (const char* sql :
       {"SET work_mem = '1GB'", "select 1;set\tsession role x;", "RESET ALL", "PREPARE p AS SELECT",
        "SET LOCAL a.b = 1; SET a.c = 2", "SELECT pg_advisory_lock(1)", "LISTEN x",
        "SELECT set_config('a.b', '1', false)", "CREATE TEMP TABLE t ()"}) {
    EXPECT_TRUE(may_outlast_transaction(sql)) << sql;
  }
  for (const char* sql :
       {"", ";", "UPDATE t SET x = 1", "SET LOCAL work_mem = '1GB'", "SET TRANSACTION READ ONLY",
        "SELECT pg_advisory_xact_lock(1)", "SELECT set_config('a.b', '1', true)",
        "CREATE TEMP TABLE t () ON COMMIT DROP", "CREATE FUNCTION f() SET a.b = 1 AS ''"}) {
    EXPECT_FALSE(may_outlast_transaction(sql)) << sql;
  }
}

TEST(Pooling, FindsATransactionThatBeginsInsideAStatement) {
  for (const char* sql : {"COMMIT; SELECT 1", "select 1;end;select 2;", "COMMIT AND CHAIN"}) {
    EXPECT_TRUE(may_span_transactions(sql)) << sql;
  }
  for (const char* sql :
       {"", "COMMIT;", "BEGIN; SELECT 1; COMMIT; ", "SELECT CASE WHEN a THEN 1 END"}) {
    EXPECT_FALSE(may_span_transactions(sql)) << sql;
  }
}

}  // namespace
}  // namespace pgconc::link
