// What the command line cannot bring about on every machine: a load over many connections, and
// commits of unknown outcome.

#include <gmock/gmock.h>

#include "pgconc/lab/cluster.hpp"
#include "pgconc/workloads/catalogue.hpp"
#include "pgconc/workloads/checks.hpp"

namespace pgconc::workloads {
namespace {

const Stop never;

const db::Target& server() {
  static const lab::Cluster cluster({}, never);
  return cluster.target();
}

TEST(Loader, SharesTablesAmongManyConnectionsAndFreezesThem) {
  db::Session session(server());
  db::Schema schema(session, "many");
  std::vector<double> progress;
  order_entry_tables().provide({server(), session, schema, never, 7}, 1,
                               [&](const std::string&, double done) { progress.push_back(done); });
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_EQ(std::count(progress.begin(), progress.end(), 1), 1);
  EXPECT_EQ(session.query("SELECT count(*) FROM many.stock").integer(), 100'000);
  EXPECT_GT(session.query("SELECT count(DISTINCT xmin::text) FROM many.stock").integer(), 1);
  EXPECT_TRUE(session.query("SELECT relallvisible > 0 FROM pg_class WHERE relname = 'order_line'")
                  .is_true());
  const Task task(find_built_in("tpcc").front(), {});
  const CheckInputs inputs{{}, {}, "", {{"search_path", "many"}, {"enable_seqscan", "off"}}};
  std::vector<results::Check> checks = run_final_checks(session, task, inputs);
  for (const auto& check : run_checks(session, task, inputs, {}).checks) checks.push_back(check);
  EXPECT_EQ(checks.size(), 14);
  for (const results::Check& check : checks) EXPECT_TRUE(check.ok) << check.name << check.detail;
}

TEST(Loader, LeavesNoMarkIfItIsStopped) {
  db::Session session(server());
  db::Schema schema(session, "stopped");
  Stop stop;
  const auto stop_midway = [&](const std::string&, double done) {
    if (done > 0) stop.request();
  };
  EXPECT_THROW(order_entry_tables().provide({server(), session, schema, stop}, 1'000, stop_midway),
               Interrupted);
  EXPECT_TRUE(session.query("SELECT to_regclass('stopped.tpcc_loaded') IS NULL").is_true());
}

TEST(NewOrders, MayExceedTheCountByTheirOwnUnknownCommitsAlone) {
  db::Session session(server());
  session.query(R"(
      CREATE TABLE tpcc_opening AS SELECT 3001 AS next_order_ids;
      CREATE TABLE district AS SELECT 3011 AS d_next_o_id)");
  const auto passes = [&](std::int64_t committed, std::int64_t orders, std::int64_t payments) {
    results::Measurement measurement;
    measurement.run.new_orders.emplace().committed = committed;
    measurement.run.unknown = orders + payments;
    measurement.scripts.resize(2);
    measurement.scripts[0].unknown = orders;
    measurement.scripts[1].unknown = payments;
    order_entry_driver().after_run(session, "public", measurement);
    return measurement.checks.at(0).ok;
  };
  EXPECT_TRUE(passes(10, 0, 0));
  EXPECT_TRUE(passes(10, 2, 0));
  EXPECT_TRUE(passes(8, 2, 0));
  EXPECT_FALSE(passes(7, 2, 5));
  EXPECT_FALSE(passes(11, 2, 0));
}

}  // namespace
}  // namespace pgconc::workloads
