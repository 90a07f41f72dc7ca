#include "pgconc/plan/plan.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "errors.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::plan {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Values = std::vector<AxisValue>;

constexpr int cores = 8;

Values parse(std::string_view axis, std::string_view item) {
  return find_axis(axis)->parse(item);
}

/// One task, at one level unless `lists` names others.
Product product_of(std::map<std::string, std::string> lists) {
  lists.insert({"isolation", "serializable"});
  Product product{"", {{"task"}}, {}, {}};
  for (const auto& [axis, list] : lists) {
    for (const std::string& item : split(list, ',')) {
      for (const AxisValue& value : parse(axis, item)) product.axes[axis].push_back(value);
    }
  }
  return product;
}

Plan plan_of(const std::map<std::string, std::string>& lists) {
  return expand({product_of(lists)}, cores);
}

Strings column(const Plan& plan, std::string_view axis) {
  Strings texts;
  for (const PlannedCell& cell : plan.cells) texts.push_back(cell.conditions.text(axis));
  return texts;
}

/// Threads, clients and connections.
std::vector<std::int64_t> shape_of(const std::map<std::string, std::string>& lists) {
  const Load load = plan_of(lists).cells.at(0).load;
  return {load.threads, load.clients, load.connections};
}

TEST(Axes, EachValueHasOneSpelling) {
  const std::vector<std::tuple<const char*, const char*, AxisValue>> cases = {
      {"isolation", "Read Committed", "read_committed"},
      {"isolation", " REPEATABLE-READ ", "repeatable_read"},
      {"threads", " +800", std::int64_t{800}},
      {"rate", " 1e3 ", std::int64_t{1000}},
      {"rate", "0.50", 0.5},
      {"rtt", "10000us", std::int64_t{10}},
      {"rtt", "0ms", std::int64_t{0}},
      {"flush_latency", "1200us", 1.2},
      {"protocol", " Simple ", "simple"},
      {"backoff", " NONE ", "none"},
      {"backoff", "jitter:1000us..0.1s", "jitter"},
      {"backoff", "jitter:0.5ms..1000ms", "jitter:500us..1s"}};
  for (const auto& [axis, item, value] : cases) EXPECT_EQ(parse(axis, item), Values{value}) << item;
}

TEST(Axes, BadItemsAreRefusedWithTheRemedy) {
  const std::map<std::string, std::vector<Refusal>> cases = {
      {"isolation",
       {{"serialisable", "did you mean 'serializable'?"},
        {"read uncommitted", "as 'read_committed'"},
        {"", "unknown isolation level"}}},
      {"threads", {{"0", "from 1 to"}, {"1.5", "whole number"}, {"", "whole number"}}},
      {"connections", {{"262144", "from 1 to 262143"}}},
      {"rate", {{"0.0001", "from 0.001"}, {"-5", "from 0.001"}, {"inf", "from 0.001"}}},
      {"protocol", {{"prepare", "did you mean 'prepared'?"}}},
      {"backoff",
       {{"jiter", "did you mean 'jitter'?"},
        {"jitter:5ms", "jitter:5ms..200ms"},
        {"jitter:5..200", "write it with a unit"},
        {"jitter:0..1s", "above zero"},
        {"jitter:2s..1s", "at most the second"}}}};
  for (const auto& entry : cases) {
    for (const Refusal& bad : entry.second) {
      EXPECT_THAT(error_from([&] { parse(entry.first, bad.input); }), HasSubstr(bad.message));
    }
  }
}

RC_GTEST_PROP(Axes, AnItemIsRefusedOrReadsBackAsItself, ()) {
  const auto piece = rc::gen::element<std::string>("1", "25", "0", ".", "..", "e", "ms", "s", "-",
                                                   " ", "jitter:", "jitter:1ms..", "all", "SIMPLE");
  const std::string item = join(*rc::gen::resize(4, rc::gen::container<Strings>(piece)), "");
  for (const Axis& axis : axes()) {
    Values values;
    error_from([&] { values = axis.parse(item); });
    const std::string unit = axis.is(Axis::in_milliseconds) ? "ms" : "";
    for (const AxisValue& value : values) {
      if (!is_null(value)) RC_ASSERT(axis.parse(to_text(value) + unit).at(0) == value);
    }
  }
}

TEST(Axes, ARateOfZeroIsNoRate) {
  Conditions closed;
  closed.set("rate", parse("rate", "0").at(0));
  Conditions open;
  open.set("rate", parse("rate", "5").at(0));
  EXPECT_TRUE(is_null(closed["rate"]));
  EXPECT_EQ(varying_axes({&closed, &closed}), Strings{});
  EXPECT_EQ(varying_axes({&closed, &open}), Strings{"rate"});
}

TEST(Conditions, NullsAndDefaultsAreNotEssential) {
  Conditions old;
  old.set("threads", std::int64_t{8});
  Conditions recent = old;
  recent.set("rate", {});
  recent.set("protocol", "prepared");
  recent.set("rows", std::int64_t{100});
  recent.set("rtt", std::int64_t{0});
  EXPECT_EQ(recent.essential(), old);
  recent.set("rows", std::int64_t{101});
  EXPECT_FALSE(recent.essential() == old);
  EXPECT_EQ(recent.without("rows").essential(), old);
}

TEST(Plan, ByDefaultAHundredThreadsShareTenConnectionsAtEachLevel) {
  const Plan plan = expand({{"", {{"task"}}, {}, {}}}, cores);
  EXPECT_EQ(column(plan, "isolation"), isolation_levels());
  EXPECT_EQ(plan.axes, Strings{"isolation"});
  EXPECT_EQ(plan.cells[0].load.scheduler, SchedulerKind::threads);
  EXPECT_THAT(shape_of({}), testing::ElementsAre(100, 100, 10));
}

TEST(Plan, ClientsRunOnTheEventLoopWithAConnectionEach) {
  using testing::ElementsAre;
  EXPECT_EQ(plan_of({{"clients", "50"}}).cells[0].load.scheduler, SchedulerKind::event_loop);
  EXPECT_THAT(shape_of({{"clients", "50"}}), ElementsAre(4, 50, 50));
  EXPECT_THAT(shape_of({{"clients", "50"}, {"connections", "3"}}), ElementsAre(3, 50, 3));
  EXPECT_THAT(shape_of({{"clients", "50"}, {"threads", "7"}}), ElementsAre(7, 50, 50));
  EXPECT_EQ(expand({product_of({{"clients", "50"}})}, 1).cells[0].load.threads, 1);
}

TEST(Plan, TheLoadCarriesWhatWasAsked) {
  Product product =
      product_of({{"rate", "2.5"}, {"protocol", "extended"}, {"backoff", "jitter:5ms..200ms"}});
  product.limits.duration = 3s;
  const Load load = expand({product}, cores).cells.at(0).load;
  EXPECT_EQ(load.rate, 2.5);
  EXPECT_EQ(load.protocol, Protocol::extended);
  EXPECT_EQ(load.backoff.low, 5ms);
  EXPECT_EQ(load.backoff.high, 200ms);
  EXPECT_EQ(load.limits.duration, 3s);
}

TEST(Plan, IsEveryCombinationInTheOrderGiven) {
  const Plan plan = plan_of({{"threads", "8,2"}, {"protocol", "simple,prepared"}});
  EXPECT_EQ(column(plan, "threads"), (Strings{"8", "8", "2", "2"}));
  EXPECT_EQ(column(plan, "protocol"), (Strings{"simple", "prepared", "simple", "prepared"}));
  EXPECT_EQ(plan.axes, (Strings{"threads", "protocol"}));
}

TEST(Plan, AValueGivenTwiceMakesOneCell) {
  EXPECT_EQ(column(plan_of({{"isolation", "serializable,all"}}), "isolation"),
            (Strings{"serializable", "read_committed", "repeatable_read"}));
}

TEST(Plan, AnEmptyListIsAsIfLeftOut) {
  Product product = product_of({});
  product.axes["threads"] = product.axes["clients"] = product.axes["protocol"] = {};
  EXPECT_EQ(expand({product}, cores).cells.at(0).conditions, plan_of({}).cells[0].conditions);
}

TEST(Plan, AVariableMultipliesOnlyTheTasksThatReadIt) {
  Product product = product_of({{"rows", "10,20"}});
  product.axes["define.n"] = {"a", "b"};
  product.tasks = {{"neither", 0, {}}, {"rows", 1, {"rows"}}, {"n", 2, {"n"}}};
  const Plan plan = expand({product}, cores);
  EXPECT_EQ(column(plan, "rows"), (Strings{"", "10", "20", "", ""}));
  EXPECT_EQ(column(plan, "define.n"), (Strings{"", "", "", "a", "b"}));
  EXPECT_EQ(plan.cells.back().task, 2U);
  EXPECT_EQ(plan.axes, (Strings{"task", "rows", "define.n"}));
  EXPECT_EQ(axis_label("define.n"), "n");
}

TEST(Plan, VariantsAreAddedAndNotMultiplied) {
  Product few = product_of({{"threads", "1,2"}});
  Product many = product_of({{"threads", "900"}});
  few.variant = "few";
  many.variant = "many";
  const Plan plan = expand({few, many}, cores);
  EXPECT_EQ(column(plan, "variant"), (Strings{"few", "few", "many"}));
  EXPECT_EQ(plan.axes, (Strings{"variant", "threads"}));
}

TEST(Plan, AnImpossibleCombinationIsSkippedWithItsReason) {
  const Plan loops = plan_of({{"clients", "2"}, {"threads", "2,3"}});
  EXPECT_EQ(loops.cells[0].skip_reason, "");
  EXPECT_THAT(loops.cells[1].skip_reason, HasSubstr("2 clients on 2 connections"));

  Product product = product_of({{"protocol", "extended,simple"}});
  product.tasks[0].uses_pipeline = true;
  const Plan pipelines = expand({product}, cores);
  EXPECT_EQ(pipelines.cells[0].skip_reason, "");
  EXPECT_THAT(pipelines.cells[1].skip_reason, HasSubstr("a pipeline needs"));
}

TEST(Plan, TooManyCellsAreRefused) {
  Product product = product_of({});
  for (std::int64_t count = 1; count <= 10'000; ++count) {
    for (const char* axis : {"threads", "clients", "connections", "rate"}) {
      product.axes[axis].emplace_back(count);
    }
  }
  EXPECT_THAT(error_from([&] { expand({product}, cores); }), HasSubstr("more than 100,000 cells"));
}

}  // namespace
}  // namespace pgconc::plan
