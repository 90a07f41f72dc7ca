#pragma once

#include <unordered_map>

#include "pgconc/import/import.hpp"

namespace pgconc::import {

/// For how long the application worked, and with how many sessions.
class Traffic {
 public:
  /// A statement, in the log's order.
  void add(std::uint64_t session, std::optional<LogTime> time);

  /// From the first statement to the last, less any silence of over a minute.
  double seconds() const { return static_cast<double>(span_) / 1000; }

  /// The most sessions that were at work together. Within ten seconds of the log, a session is at
  /// work from its first statement to its last. That counts a pool's connections, and does not add
  /// up connections that come and go.
  std::int64_t peak_sessions() const;

 private:
  std::optional<LogTime> latest_;
  LogTime span_ = 0;
  LogTime window_start_ = 0;
  std::int64_t statements_ = 0;
  /// The numbers of each session's first and last statement in the window.
  std::unordered_map<std::uint64_t, std::pair<std::int64_t, std::int64_t>> window_;
  std::int64_t earlier_peak_ = 1;
};

}  // namespace pgconc::import
