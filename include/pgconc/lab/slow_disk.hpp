#pragma once

#include <optional>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::slow_disk {
struct Shared;
}

namespace pgconc::lab {

class PrivateFolder;

/// Slows the flushes of a throwaway cluster, through a library that its server preloads.
class SlowDisk {
 public:
  /// Zero is no limit.
  struct Limits {
    Duration latency{};     ///< the least that a flush takes
    std::int64_t iops = 0;  ///< flushes a second, all processes together
  };

  /// Puts the library and its settings, with no limits, in `folder`. Throws `RunError`.
  explicit SlowDisk(const PrivateFolder& folder);
  SlowDisk(const SlowDisk&) = delete;
  SlowDisk& operator=(const SlowDisk&) = delete;
  ~SlowDisk();

  /// The variables that make a server load it, if it starts in the folder's `path()`.
  static Strings environment();

  /// Takes effect at once, and opens the first window of the cap.
  void set(const Limits& limits);

  /// The mean of the server's WAL flushes since `set`; nothing if there was none.
  std::optional<Duration> mean_flush_time() const;

 private:
  slow_disk::Shared* shared_;
};

}  // namespace pgconc::lab
