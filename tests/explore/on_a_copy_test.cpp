// The whole path from a dump to an answer in one process, so that the sanitizers see it.

#include <gtest/gtest.h>

#include "explore/server/question.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/db/target.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {
namespace {

constexpr const char* dump = R"(
    CREATE DOMAIN amount int;
    CREATE TABLE wallet (id serial PRIMARY KEY, owner text, coins int, notes jsonb);
    CREATE TABLE debt (coins amount);
    CREATE TABLE draft (line int);
    INSERT INTO wallet (owner, coins, notes) VALUES ('Ann', 5, '{}');
    INSERT INTO debt VALUES (-1);
    ALTER DOMAIN amount ADD CHECK (VALUE >= 0) NOT VALID;
)";

TEST(OnACopy, FindsARaceBesideScriptsThatFailOrSpoilTheCopy) {
  const Stop stop;
  db::forget_environment();
  const std::string path = testing::TempDir() + "wallets-" + std::to_string(getpid()) + ".sql";
  write_private(path, dump);
  site::ServerOptions options;
  options.cluster.is_durable = false;
  options.copy.source = lab::data_from_file(path, {});
  site::ServerUnderTest server(options, stop);
  unlink(path.c_str());

  workloads::TaskSource source{"mix"};
  source.scripts = {
      {{"spend.sql",
        "BEGIN;\nSELECT owner, coins FROM wallet \\gset\n"
        "UPDATE wallet SET coins = :coins - 1, owner = :owner, notes = to_jsonb(ARRAY[now()]);\n"
        "COMMIT;\n"}},
      {{"clear.sql", "BEGIN;\nTRUNCATE draft;\nINSERT INTO draft VALUES (1);\nCOMMIT;\n"}},
      {{"settle.sql", "UPDATE debt SET coins = 0;\nSELECT nothing;\n"}},
      {{"quit.sql", "SELECT pg_terminate_backend(pg_backend_pid());\n"}}};
  const workloads::Task task(source, {});
  const results::Exploration found = explore({task,
                                              {},
                                              {"read_committed"},
                                              {},
                                              plan::Protocol::prepared,
                                              1,
                                              {std::chrono::minutes(4), 250, 2}},
                                             {server.target(),
                                              {},
                                              [&](std::size_t) {
                                                server.renew_copy();
                                                return server.target();
                                              }},
                                             stop);

  ASSERT_EQ(found.levels.at(0).counter_examples.size(), 1U);
  const results::CounterExample& example = found.levels[0].counter_examples[0];
  EXPECT_EQ(example.name, "lost update");
  EXPECT_EQ(example.steps.at(1).returned, "owner = <text 1>, coins = 5");
  ASSERT_EQ(found.untested.size(), 2U);
  EXPECT_EQ(found.untested[0].script, "settle");
  EXPECT_EQ(found.untested[1].script, "quit");
}

}  // namespace
}  // namespace pgconc::explore
