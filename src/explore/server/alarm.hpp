#pragma once

#include <thread>

#include "pgconc/base/stop.hpp"

namespace pgconc::explore {

/// A stop that follows the user's, and that also comes at a set time. It cuts any wait short.
class Alarm {
 public:
  explicit Alarm(const Stop& users) : follower_(users, [this] { stop_.request(); }) {}
  ~Alarm() {
    stop_.request();
    if (timer_.joinable()) timer_.join();
  }

  /// Only once.
  void set(TimePoint time) {
    timer_ = std::thread([this, time] {
      if (stop_.sleep_until(time)) stop_.request();
    });
  }
  const Stop& stop() const { return stop_; }

 private:
  Stop stop_;
  Stop::Callback follower_;
  std::thread timer_;
};

}  // namespace pgconc::explore
