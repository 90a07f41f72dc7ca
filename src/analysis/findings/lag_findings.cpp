// Findings on standbys that fall behind.

#include <fmt/core.h>

#include "evidence.hpp"

namespace pgconc::analysis {
namespace {

using Points = std::vector<results::LagPoint>;

constexpr double megabyte = 1 << 20;
constexpr std::size_t stretches = 4;

/// Of the replay lag. A lag that comes and goes returns to its floor, and one that grows does not.
double floor_of(const Points& points, std::size_t stretch) {
  std::int64_t least = INT64_MAX;
  for (std::size_t i = stretch * points.size() / stretches;
       i < (stretch + 1) * points.size() / stretches; ++i) {
    least = std::min(least, points[i].replay_bytes.value_or(0));
  }
  return static_cast<double>(least);
}

MaybeFinding growth_in(const Points& points) {
  if (points.size() < 3 * stretches) return std::nullopt;
  for (std::size_t stretch = 1; stretch < stretches; ++stretch) {
    if (floor_of(points, stretch) <= floor_of(points, stretch - 1)) return std::nullopt;
  }
  const double seconds = (points.back().at_ms - points.front().at_ms) / 1000;
  const auto behind = static_cast<double>(points.back().replay_bytes.value_or(0));
  const double growth = behind - static_cast<double>(points.front().replay_bytes.value_or(0));
  const auto replayed =
      static_cast<double>(points.back().replayed_bytes - points.front().replayed_bytes);
  if (floor_of(points, stretches - 1) - floor_of(points, 0) < megabyte ||
      growth < 0.05 * (growth + replayed) || seconds <= 0) {
    return std::nullopt;
  }
  // Below this, replay is paused or delayed rather than slow, and its speed says nothing.
  const std::string failover =
      replayed < 0.01 * growth
          ? "Replay has all but stopped, so there is no telling how long a failover would need"
          : fmt::format(
                "At its speed of {} MB a second a failover would need {} s, and {} min more "
                "for each hour of this load",
                with_commas(replayed / megabyte / seconds, 1),
                with_commas(behind / replayed * seconds, 1), with_commas(60 * growth / replayed));
  return Diagnosis{
      behind,
      fmt::format("A standby's replay fell steadily behind, to {} MB after {} s. {}. "
                  "synchronous_commit=remote_apply holds the load to what a synchronous standby "
                  "can replay.",
                  with_commas(behind / megabyte, 1), with_commas(points.back().at_ms / 1000, 1),
                  failover),
      fmt::format("A standby's replay fell {} MB behind, and kept falling. remote_apply holds the "
                  "load to what it can replay.",
                  with_commas(behind / megabyte, 1))};
}

}  // namespace

MaybeFinding replay_lag_growing(const Evidence& evidence) {
  if (const auto& watch = evidence.results.watch) return growth_in(watch->timeline.lag);
  MaybeFinding worst;
  std::size_t runs = 0;
  for (const results::Run& run : evidence.cell.runs) {
    MaybeFinding found = growth_in(run.timeline.lag);
    if (!found) continue;
    ++runs;
    if (!worst || found->weight > worst->weight) worst = std::move(found);
  }
  if (!worst || 2 * runs < evidence.cell.runs.size()) return std::nullopt;
  const std::string own = setting_in(evidence.results, evidence.cell, "synchronous_commit", "on");
  if (own != "remote_apply")
    worst->test = vary("set.synchronous_commit", {own, "remote_apply"}, own);
  return worst;
}

}  // namespace pgconc::analysis
