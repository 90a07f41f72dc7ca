#pragma once

#include <cstdint>
#include <optional>

/// How far standbys trailed the server. Of several, each figure is that of the one furthest behind.
namespace pgconc::results {

/// The WAL that a standby has yet to write, flush and replay, and how long each step took lately.
struct Lag {
  std::optional<std::int64_t> write_bytes;
  std::optional<std::int64_t> flush_bytes;
  std::optional<std::int64_t> replay_bytes;
  std::optional<double> write_ms;
  std::optional<double> flush_ms;
  std::optional<double> replay_ms;

  /// Keeps the greater of each figure.
  void raise_to(const Lag& other);
};

struct LagPoint : Lag {
  double at_ms = 0;                 ///< from the end of the warm-up
  std::int64_t replayed_bytes = 0;  ///< since the first point
};

struct Replication {
  std::int64_t standbys = 0;
  std::int64_t synchronous = 0;
  Lag peak;
};

}  // namespace pgconc::results
