#include "cli/terminal/interrupt.hpp"

#include <gtest/gtest.h>

#include <filesystem>

namespace pgconc::cli {
namespace {

std::ptrdiff_t count_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// With two, each would take one Ctrl-C for the first.
TEST(Signals, AreAwaitedByOneThreadHoweverOftenTheStopIsAskedFor) {
  stop_on_signals();
  const std::ptrdiff_t threads = count_threads();
  stop_on_signals();
  EXPECT_LE(count_threads(), threads);
}

}  // namespace
}  // namespace pgconc::cli
