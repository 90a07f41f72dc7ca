#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <ctime>
#include <filesystem>

#include "explore/requests/recorded_mix.hpp"

namespace pgconc::explore {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// A recording on the table item (id, sold, stock), which has no rows of its own.
struct Recorded {
  Recorded() {
    WatchedTable::Column id{"id"};
    id.is_key = id.is_unique = id.is_id = true;
    catalog.tables[0] = {"item", "item", "item", {id, {"sold"}, {"stock"}}, "", "", "item", "item"};
    catalog.parents["item"];
  }

  const Replay& add(Strings removed, Strings added, const Strings& statements = {}) {
    app::RecordedRequest request;
    request.time = std::time(nullptr);
    request.changes = {{"item", std::move(removed), std::move(added)}};
    Replay& replay = replays.emplace_back(Replay{replays.size()});
    replay.changes = history.add(request);
    for (const std::string& sql : statements) {
      const SeenStatement seen = book.read({0, 0, sql});
      replay.accesses.push_back({seen.form, seen.values});
    }
    return replay;
  }

  Encounter meet(const Replay& one, const Replay& other) const {
    return {one, other, catalog, Noise()};
  }

  Catalog catalog;
  RowHistory history{catalog};
  StatementBook book{catalog};
  std::deque<Replay> replays;
};

std::set<std::string> rows_of(const RowHistory::State& state) {
  std::set<std::string> rows;
  for (const RowHistory::Version* version : state) {
    if (*version) rows.insert(**version);
  }
  return rows;
}

RC_GTEST_PROP(RowHistory, GivesTheRowsBeforeEachRequest,
              (const std::vector<std::uint8_t>& choices)) {
  Recorded recorded;
  std::map<int, std::string> table;
  std::vector<std::set<std::string>> expected;
  for (const std::uint8_t choice : choices) {
    std::set<std::string>& rows = expected.emplace_back();
    for (const auto& entry : table) rows.insert(entry.second);
    const int id = choice % 4;
    const Strings removed = table.count(id) > 0 ? Strings{table[id]} : Strings{};
    table[id] = fmt::format("({},{},9)", id, expected.size());
    recorded.add(removed, choice < 64 ? Strings{} : Strings{table[id]});
    if (choice < 64) table.erase(id);
  }
  for (std::size_t i = 0; i < expected.size(); ++i)
    RC_ASSERT(rows_of(recorded.history.before(i)) == expected[i]);
}

TEST(RowHistory, PutsTogetherRowsForAPair) {
  Recorded recorded;
  recorded.add({"(1,0,9)"}, {"(1,1,9)", "(2,0,9)"});
  recorded.add({"(5,0,9)"}, {"(3,0,9)", "(4,0,9)", "(5,1,9)"});
  recorded.add({}, {"(6,0,9)"});
  const auto is_not_4 = [](std::int64_t, const Values& row) { return row[0] != "4"; };
  EXPECT_THAT(rows_of(recorded.history.joined(0, 2, is_not_4)),
              UnorderedElementsAre("(1,0,9)", "(3,0,9)", "(5,0,9)"));
  EXPECT_THAT(rows_of(recorded.history.undone(0, 2, {})),
              UnorderedElementsAre("(1,0,9)", "(3,0,9)", "(4,0,9)", "(5,1,9)"));
}

TEST(RowHistory, LeavesRoomForTheGreaterOfTwoSales) {
  Recorded recorded;
  const RowHistory::Change two = recorded.add({"(1,0,3)"}, {"(1,2,3)"}).changes[0];
  const RowHistory::Change last = recorded.add({"(1,2,3)"}, {"(1,3,3)"}).changes[0];
  EXPECT_FALSE(recorded.history.reaches_limit(two));
  EXPECT_TRUE(recorded.history.reaches_limit(last));
  EXPECT_THAT(columns_of(**recorded.history.with_room_for_one(two, last), 3),
              ElementsAre("1", "1", "3"));
}

TEST(Encounter, NeedsARowThatOneWritesAndTheOtherMaySee) {
  Recorded recorded;
  const Replay& sale = recorded.add({"(1,0,9)"}, {"(1,1,9)"});
  const auto reader = [&](const std::string& condition) {
    return recorded.meet(sale, recorded.add({}, {}, {"SELECT sold FROM item" + condition}));
  };
  EXPECT_THAT(reader(" WHERE id = 1").certain, ElementsAre("item"));
  EXPECT_THAT(reader(" WHERE id IN (7, 1)").certain, ElementsAre("item"));
  EXPECT_FALSE(reader(" WHERE id = 11").may_conflict());
  EXPECT_THAT(reader(" WHERE id = 11 OR sold > 0").possible, ElementsAre("item"));
  EXPECT_THAT(reader("").possible, ElementsAre("item"));
}

TEST(Encounter, GoesByNoValueThatTheProxyHasNotDecodedOrHasCutShort) {
  Recorded recorded;
  const Replay& sale = recorded.add({"(1,0,9)"}, {"(1,1,9)"});
  for (const std::string& value : {std::string("\\x00000001"), std::string(200, '7')}) {
    const Replay& reader =
        recorded.add({}, {}, {"SELECT sold FROM item WHERE id = '" + value + "'"});
    EXPECT_THAT(recorded.meet(sale, reader).possible, ElementsAre("item"));
  }
}

TEST(Encounter, StandsOnlyForThoseThatMeetInNoOtherWay) {
  Recorded recorded;
  const Replay& sale = recorded.add({"(1,0,9)"}, {"(1,1,9)"});
  const auto with = [&](const Strings& reads) {
    return recorded.meet(sale, recorded.add({}, {}, reads));
  };
  const std::string sold = "SELECT sold FROM item WHERE id = 1";
  const std::string stock = "SELECT stock FROM item WHERE id = 1";
  EXPECT_TRUE(with({sold, stock}).stands_for(with({stock})));
  EXPECT_FALSE(with({stock}).stands_for(with({sold, stock})));
  EXPECT_FALSE(recorded.meet(sale, recorded.add({"(1,1,9)"}, {"(1,2,9)"}, {stock}))
                   .stands_for(with({stock})));
  const Encounter of_other_route = with({stock});
  recorded.replays.back().course = 1;
  EXPECT_FALSE(with({sold, stock}).stands_for(of_other_route));
}

TEST(RecordedMix, FindsTheOnlyPairThatSharesARowAmongMoreThanItSamples) {
  const std::string folder = testing::TempDir() + "sampled-" + std::to_string(getpid());
  app::RecordingWriter writer(folder);
  for (int i = 0; i < 400; ++i) {
    const bool is_second = i >= 200;
    const int id = i == 303 ? 103 : i;
    const int sold = i == id ? 0 : 1;
    app::RecordedRequest request{is_second ? "POST /return" : "POST /sell", {200}};
    request.changes = {
        {"item", {fmt::format("({},{},9)", id, sold)}, {fmt::format("({},{},9)", id, sold + 1)}}};
    writer.add({"POST", "/"}, request);
  }
  writer.finish({});
  RecordedMix mix(Recorded().catalog, folder);
  std::filesystem::remove_all(folder);
  mix.find_encounters({});
  EXPECT_THAT(mix.hot_tables(0, 1), ElementsAre("item"));
}

TEST(Encounter, PutsOppositeOrdersOfLocksFirst) {
  Recorded recorded;
  const auto update = [&](int first, int second) -> const Replay& {
    const char* const sql = "UPDATE item SET sold = 1 WHERE id = {}";
    return recorded.add(
        {"(1,0,9)", "(2,0,9)"}, {"(1,1,9)", "(2,1,9)"},
        {fmt::format(fmt::runtime(sql), first), fmt::format(fmt::runtime(sql), second)});
  };
  const Replay& forth = update(1, 2);
  std::vector<Encounter> all = {recorded.meet(forth, update(1, 2)),
                                recorded.meet(forth, update(2, 1))};
  rank(all);
  EXPECT_EQ(all[0].later().number, 2U);
  EXPECT_TRUE(all[0].crosses);
  EXPECT_FALSE(all[1].crosses);
  EXPECT_FALSE(all[0].stands_for(all[0]));
}

}  // namespace
}  // namespace pgconc::explore
