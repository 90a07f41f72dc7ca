#pragma once

#include <functional>
#include <thread>

#include "pgconc/base/stop.hpp"

namespace pgconc {

/// Calls `tick` after each `interval`, on a thread of its own. The destructor waits for a call in
/// progress.
class Ticker {
 public:
  Ticker(Duration interval, std::function<void()> tick)
      : thread_([this, interval, tick = std::move(tick)] {
          while (done_.sleep_for(interval)) tick();
        }) {}
  ~Ticker() {
    done_.request();
    thread_.join();
  }

 private:
  Stop done_;
  std::thread thread_;
};

}  // namespace pgconc
