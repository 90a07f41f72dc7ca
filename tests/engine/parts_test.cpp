// The engine's parts that need no server.

#include <gmock/gmock.h>

#include <deque>
#include <thread>

#include "engine/schedulers/arrivals.hpp"
#include "engine/schedulers/pool.hpp"
#include "pgconc/engine/fiber.hpp"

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

plan::Load open_loop(double rate, Duration duration) {
  plan::Load load;
  load.rate = rate;
  load.limits.duration = duration;
  return load;
}

TEST(Arrivals, HaveExponentialGapsAtTheRate) {
  Arrivals arrivals(open_loop(1000, 1h), 1);
  constexpr int count = 100'000;
  int long_gaps = 0;
  Duration previous{};
  for (int i = 0; i < count; ++i) {
    const Duration due = arrivals.take().value();
    if (due - std::exchange(previous, due) > 2ms) ++long_gaps;
  }
  EXPECT_NEAR(to_seconds(previous), 100, 1);
  EXPECT_NEAR(long_gaps, count * std::exp(-2), 400);
}

TEST(Arrivals, CountsAnyBacklogQuickly) {
  const auto backlog = [](double rate, Duration duration) {
    double count = 0;
    double seconds = 0;
    Arrivals(open_loop(rate, duration), 1).take_rest([&](Duration due, std::int64_t more) {
      count += static_cast<double>(more);
      seconds += static_cast<double>(more) * to_seconds(due);
    });
    EXPECT_NEAR(seconds / count, to_seconds(duration) / 2, to_seconds(duration) / 100);
    return count;
  };
  EXPECT_NEAR(backlog(1000, 10s), 10'000, 400);
  EXPECT_EQ(backlog(1e8, 1h), 360'000'000'000);
}

}  // namespace
}  // namespace pgconc::engine
