#include <gmock/gmock.h>

#include "bench/application/request_counter.hpp"
#include "bench/application/routes.hpp"

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;

TEST(Routes, APathTakesTheRecordedRouteWithTheFewestIds) {
  Routes routes;
  for (const char* route : {"GET /tags/:id", "GET /tags/new", "GET /tags/:id", "POST /tags/"})
    routes.add_recorded(route);
  const auto name = [&](std::string_view method, std::string_view target) {
    const std::size_t number = routes.number_of(method, target);
    return routes.names().at(number);
  };
  EXPECT_EQ(name("GET", "/tags/private-word?page=2"), "GET /tags/:id");
  EXPECT_EQ(name("GET", "/tags/new"), "GET /tags/new");
  EXPECT_EQ(name("GET", "/tags/"), "GET /tags/");
  EXPECT_EQ(name("PUT", "/tags/7/name"), "PUT /tags/:id/name");
  for (std::string path = "/a"; path.size() < 300; path += "a") name("GET", path);
  EXPECT_EQ(name("GET", "/b"), "other routes");
  EXPECT_EQ(name("PUT", "/tags/8/name"), "PUT /tags/:id/name");
  EXPECT_EQ(routes.names().size(), 3 + Routes::most_unrecorded + 1);
}

const TimePoint start = TimePoint() + 1h;

TEST(RequestCounter, ARequestCountsInThePhaseInWhichItEnds) {
  RequestCounter counter;
  counter.count({0, 200, start - 9s, start - 8s});
  counter.measure(start, 2s);
  counter.count({0, 200, start - 1s, start - 1ms});
  counter.count({0, 499, start - 1s, start + 1s});
  counter.count({1, 500, start + 1s, start + 1100ms});
  counter.count({1, 0, start + 1s, start + 1100ms});
  counter.count({0, 200, start + 1s, start + 3s});
  counter.count({0, 0, start + 1s, start + 4s, 0, 0, /*is_cancelled=*/true});
  const results::Measurement counts = counter.finish({"a", "b", "c"});
  const results::Run& run = counts.run;
  EXPECT_EQ(run.warmup.committed, 2);
  EXPECT_EQ(std::tuple(run.committed, run.failed, run.unexpected), std::tuple(1, 2, 2));
  EXPECT_EQ(std::tuple(run.drain.committed, run.drain.failed, run.cancelled), std::tuple(1, 1, 1));
  EXPECT_EQ(run.drain.unexpected, 0);
  EXPECT_EQ(run.tps, 0.5);
  EXPECT_EQ(counts.histograms.latency.count(), 5);
  ASSERT_EQ(counts.scripts.size(), 3U);
  EXPECT_EQ(std::tuple(counts.scripts[1].name, counts.scripts[1].failed), std::tuple("b", 2));
}

TEST(RequestCounter, AConflictExplainsOneFailureOfARequestThatWasUnderWay) {
  RequestCounter counter;
  counter.measure(start, 2s);
  const auto is_unexplained = [&](int status, std::int64_t from, std::int64_t to) {
    return counter.count({0, status, start, start + 1s, from, to});
  };
  EXPECT_FALSE(is_unexplained(200, 0, 2));
  EXPECT_FALSE(is_unexplained(500, 0, 2));
  EXPECT_FALSE(is_unexplained(503, 1, 2));
  EXPECT_TRUE(is_unexplained(500, 0, 2));
  EXPECT_TRUE(is_unexplained(500, 3, 3));
  const results::Run run = counter.finish({"a"}).run;
  EXPECT_EQ(std::tuple(run.failed, run.conflicted, run.unexpected), std::tuple(4, 2, 2));
}

}  // namespace
}  // namespace pgconc::bench
