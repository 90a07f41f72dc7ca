#include "pgconc/analysis/durability.hpp"

#include <gmock/gmock.h>

#include "samples.hpp"

namespace pgconc::analysis {
namespace {

/// `synchronous` is how many of two standbys are; nothing for no standbys.
std::string at_risk(const results::Settings& settings, std::optional<std::int64_t> synchronous,
                    const results::Settings& servers = {}) {
  results::Cell cell = samples::cell("a", {1000});
  cell.settings = settings;
  if (synchronous) cell.observed.replication = {2, *synchronous, {0, 0, 0}};
  results::Results results;
  results.targets.emplace_back().settings = servers;
  return could_lose(results, cell);
}

results::Settings commit(const char* guarantee) {
  return {{"synchronous_commit", guarantee}};
}

TEST(Durability, RestsOnTheWeakestLink) {
  EXPECT_EQ(at_risk({}, 2), "nothing, even if the disk is lost");
  EXPECT_EQ(at_risk(commit("remote_write"), 2), "nothing, unless standbys crash too");
  EXPECT_EQ(at_risk(commit("local"), 2), "the lag, if the disk is lost");
  EXPECT_EQ(at_risk(commit("remote_apply"), 0), "the lag, if the disk is lost");
  EXPECT_EQ(at_risk(commit("remote_apply"), std::nullopt), "nothing, unless the disk is lost");
  EXPECT_EQ(at_risk(commit("off"), 2), "the latest commits");
  EXPECT_EQ(at_risk({{"fsync", "off"}}, std::nullopt), "everything, if the machine fails");
}

TEST(Durability, WithoutFsyncMoreThanTheUnloggedTablesIsAtRisk) {
  results::Cell cell = samples::cell("a", {1000});
  cell.conditions.set("unlogged", "on");
  EXPECT_EQ(could_lose({}, cell), "every row of the tables");
  cell.settings["fsync"] = "off";
  EXPECT_EQ(could_lose({}, cell), "everything, if the machine fails");
}

TEST(Durability, TakesTheServersSettingWhereTheCellHasNone) {
  EXPECT_EQ(at_risk({}, 2, commit("off")), "the latest commits");
  EXPECT_EQ(at_risk(commit("on"), 2, commit("off")), "nothing, even if the disk is lost");
}

}  // namespace
}  // namespace pgconc::analysis
