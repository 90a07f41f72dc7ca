// The engine's parts that need no server.

#include <gmock/gmock.h>

#include <deque>
#include <thread>

#include "engine/arrivals.hpp"
#include "engine/fiber.hpp"
#include "engine/pool.hpp"
#include "engine/series.hpp"

namespace pgconc::engine {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(Pool, HandsAReleasedResourceToTheLongestWaiterEvenIfItsHolderAsksAgain) {
  Pool pool(2);
  Pool::Ticket first;
  Pool::Ticket second;
  pool.request(first);
  pool.request(second);
  pool.release(7);
  EXPECT_EQ(first.wait(), 7U);
  pool.release(7);
  pool.request(first);
  pool.release(8);
  EXPECT_EQ(second.wait(), 7U);
  EXPECT_EQ(first.wait(), 8U);
}

TEST(Pool, NeverGivesOneResourceToTwoThreads) {
  Pool pool(3);
  std::vector<int> uses(3);  // not atomic: only the pool keeps the increments apart
  for (std::size_t i = 0; i < uses.size(); ++i) pool.release(i);
  std::deque<Pool::Ticket> tickets(20);
  std::vector<std::thread> threads;
  threads.reserve(tickets.size());
  for (Pool::Ticket& ticket : tickets) {
    threads.emplace_back([&] {
      for (int i = 0; i < 200; ++i) {
        pool.request(ticket);
        const std::size_t resource = ticket.wait();
        const int before = uses[resource];
        std::this_thread::yield();
        uses[resource] = before + 1;
        pool.release(resource);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(uses[0] + uses[1] + uses[2], 4000);
}

TEST(Fiber, RunsOnlyWhileResumed) {
  std::vector<int> order;
  std::unique_ptr<Fiber> fiber;
  fiber = std::make_unique<Fiber>([&] {
    order.push_back(2);
    fiber->suspend();
    order.push_back(4);
  });
  order.push_back(1);
  fiber->resume();
  order.push_back(3);
  fiber->resume();
  EXPECT_THAT(order, ElementsAre(1, 2, 3, 4));
}

TEST(Arrivals, HaveExponentialGapsAtTheRate) {
  Arrivals arrivals(1000, 1);
  constexpr int count = 100'000;
  int long_gaps = 0;
  Duration previous{};
  for (int i = 0; i < count; ++i) {
    const Duration due = arrivals.take();
    if (due - std::exchange(previous, due) > 2ms) ++long_gaps;
  }
  EXPECT_NEAR(to_seconds(previous), 100, 1);
  EXPECT_NEAR(long_gaps, count * std::exp(-2), 400);
}

TEST(Arrivals, CountsAnyBacklogQuickly) {
  EXPECT_NEAR(static_cast<double>(Arrivals(1000, 1).take_all_before(10s)), 10'000, 400);
  EXPECT_EQ(Arrivals(1e8, 1).take_all_before(1h), 360'000'000'000);
}

TEST(Series, StaysBoundedAndCoversTheWholeRun) {
  for (const Duration duration : std::vector<Duration>{1ms, 250ms, 12s, 12001ms, 10min, 12h}) {
    const Series series(duration);
    const std::vector<results::SeriesPoint> points = series.points();
    EXPECT_LE(points.size(), 120U);
    EXPECT_DOUBLE_EQ(points.back().start_ms + points.back().length_ms, to_milliseconds(duration));
    EXPECT_EQ(series.index_at(duration), points.size() - 1);
  }
}

}  // namespace
}  // namespace pgconc::engine
