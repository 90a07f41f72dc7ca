#include "lab/copy/load_errors.hpp"

#include <gmock/gmock.h>

#include "lab/copy/error_policy.hpp"
#include "pgconc/base/error.hpp"

namespace pgconc::lab {
namespace {

std::vector<LoadError> errors_in(const Strings& lines) {
  ErrorReader reader;
  std::vector<LoadError> errors = reader.read(lines);
  for (const LoadError& last : reader.finish()) errors.push_back(last);
  return errors;
}

DumpSummary summary_of_a_dump() {
  DumpSummary summary;
  summary.is_dump = true;
  return summary;
}

TEST(LoadErrors, NameThePlaceOfARowAndNoneOfItsValues) {
  const std::pair<Strings, std::string> cases[] = {
      {{R"(pg_restore: error: COPY failed for table "t": ERROR:  value "secret" is out of range)",
        R"(CONTEXT:  COPY t, line 3, column n: "secret")"},
       R"(f: value "…" is out of range. COPY t, line 3, column n)"},
      {{R"(pg_restore: error: could not execute query: ERROR:  invalid input: "secret")",
        "Command was: INSERT INTO public.t VALUES ('secret');"},
       R"(f: invalid input: "…". INSERT INTO public.t)"},
      {{"psql:f:7: ERROR:  duplicate key", "DETAIL:  Key (a, b)=(secret, 1) already exists."},
       "f:7: duplicate key. Key (a, b)"},
      {{"psql:f:7: ERROR:  null value", "DETAIL:  Failing row contains (secret)."},
       "f:7: null value"},
      {{R"(psql:f:7: ERROR:  unterminated quoted string at or near "'secret)", R"(more")"},
       R"(f:7: unterminated quoted string at or near "'…)"},
      {{"psql:f:7: ERROR:  type \"caf\xe9\" is odd"}, "f:7: type \"caf\uFFFD\" is odd"},
  };
  const ErrorPolicy policy("f", summary_of_a_dump(), 15, true);
  for (const auto& each : cases) {
    EXPECT_THAT([&] { policy.fail(errors_in(each.first).at(0)); },
                testing::ThrowsMessage<RunError>(each.second));
  }
}

TEST(LoadErrors, KeepEveryGrantThatPgRestoreLostWithOneOfThem) {
  ErrorPolicy policy("f", summary_of_a_dump(), 15, true);
  const std::vector<LoadError> errors = errors_in(
      {R"(pg_restore: error: could not execute query: ERROR:  unrecognized privilege type "maintain")",
       "Command was: GRANT SELECT ON TABLE t TO a;", "GRANT SELECT,MAINTAIN ON TABLE t TO b;", "",
       "pg_restore: warning: errors ignored on restore: 1"});
  ASSERT_EQ(errors.size(), 1);
  EXPECT_TRUE(policy.forgives(errors[0]));
  EXPECT_THAT(policy.failed_grants(),
              testing::ElementsAre("GRANT SELECT ON TABLE t TO a;",
                                   "GRANT SELECT,MAINTAIN ON TABLE t TO b;"));
}

TEST(LoadErrors, ForgiveNoPolicyOrKeyOfTheUsersThatNeedsAMissingExtension) {
  ErrorPolicy policy("f", summary_of_a_dump(), 15, false);
  ASSERT_TRUE(policy.forgives({"", "not available", "CREATE EXTENSION IF NOT EXISTS jobs;"}));
  const std::string missing = R"(schema "jobs" does not exist)";
  EXPECT_TRUE(policy.forgives({"", missing, "CREATE POLICY p ON jobs.job USING (true);"}));
  EXPECT_FALSE(policy.forgives({"", missing, "CREATE POLICY p ON public.t USING (jobs.ok());"}));
  EXPECT_FALSE(policy.forgives({"", missing, "ALTER TABLE ONLY public.t"}));
}

}  // namespace
}  // namespace pgconc::lab
