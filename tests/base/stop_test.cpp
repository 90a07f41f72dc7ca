#include "pgconc/base/stop.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "pgconc/base/error.hpp"

namespace pgconc {
namespace {

using namespace std::chrono_literals;

TEST(Stop, ThrowsOnlyOnceRequested) {
  Stop stop;
  EXPECT_NO_THROW(stop.throw_if_requested());
  stop.request();
  EXPECT_THROW(stop.throw_if_requested(), Interrupted);
}

TEST(Stop, CallsEachLivingCallbackOnce) {
  Stop stop;
  std::string calls;
  {
    const Stop::Callback gone(stop, [&] { calls += "gone "; });
  }
  const Stop::Callback early(stop, [&] { calls += "early "; });
  stop.request();
  const Stop::Callback late(stop, [&] { calls += "late"; });
  stop.request();
  EXPECT_EQ(calls, "early late");
}

TEST(Stop, CutsASleepShort) {
  Stop stop;
  EXPECT_TRUE(stop.sleep_for(1ms));
  const TimePoint deadline = Clock::now() + 60s;
  std::thread requester([&] { stop.request(); });
  EXPECT_FALSE(stop.sleep_until(deadline));
  EXPECT_LT(Clock::now(), deadline);
  requester.join();
}

}  // namespace
}  // namespace pgconc
