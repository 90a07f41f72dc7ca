#include "pgconc/results/events.hpp"

#include <cmath>

#include "pgconc/results/run.hpp"

namespace pgconc::results {
namespace {

/// A run has recovered once a stretch with about so many commits is near the pace from before.
constexpr double commits_to_judge = 100;
constexpr double near_enough = 0.8;

class Course {
 public:
  Course(const TimeSeries& series, double length_ms)
      : slices_(series.slices), step_ms_(to_milliseconds(series.step)), length_ms_(length_ms) {}

  std::size_t slice_at(double time_ms) const {
    return static_cast<std::size_t>(std::max(time_ms, 0.0) / step_ms_);
  }
  std::size_t slice_from(double time_ms) const {
    return static_cast<std::size_t>(std::ceil(std::max(time_ms, 0.0) / step_ms_));
  }
  std::size_t end() const { return slice_from(length_ms_); }

  std::optional<Phase> phase(std::size_t first, std::size_t last) const {
    const double length_ms = std::min(start_of(last), length_ms_) - start_of(first);
    if (length_ms <= 0) return std::nullopt;
    const Slice sum = sum_of(first, last);
    const std::optional<Percentiles> latency = percentiles_of(sum.latency);
    return Phase{static_cast<double>(sum.counters.committed) * 1000 / length_ms,
                 latency ? std::optional(latency->p99) : std::nullopt, sum.counters.failed,
                 sum.counters.unexpected};
  }

  /// Of those that reach into the span.
  Pause longest_pause(double from_ms, double to_ms) const {
    Pause longest;
    const auto consider = [&](const Pause& pause) {
      if (pause.end_ms > from_ms && pause.start_ms <= to_ms &&
          pause.end_ms - pause.start_ms > longest.end_ms - longest.start_ms)
        longest = pause;
    };
    double latest_ms = 0;
    for (const Slice& slice : slices_) {
      if (!slice.first_commit_ms) continue;
      consider({latest_ms, *slice.first_commit_ms});
      for (const Pause& pause : slice.marks.pauses()) consider(pause);
      latest_ms = slice.last_commit_ms.value_or(0);
    }
    consider({latest_ms, length_ms_});
    return longest;
  }

  /// A backlog keeps the latency high, though the pace may be back. A run that `goes_on` is
  /// not judged by a stretch that is still too short.
  std::optional<double> recovery_ms(double from_ms, const Phase& before,
                                    bool goes_on = false) const {
    if (before.tps <= 0) return std::nullopt;
    const std::size_t width =
        std::max<std::size_t>(2, slice_from(commits_to_judge * 1000 / before.tps));
    for (std::size_t first = slice_from(from_ms); first + (goes_on ? width : 2) <= end(); ++first) {
      const std::size_t last = std::min(first + width, end());
      const std::optional<Percentiles> latency = percentiles_of(sum_of(first, last).latency);
      if (!latency || phase(first, first + 1).value_or(Phase()).tps == 0 ||
          phase(first, last).value_or(Phase()).tps < near_enough * before.tps ||
          latency->p50 > 2 * before.p99_ms.value_or(latency->p50)) {
        continue;
      }
      return first == slice_from(from_ms) ? 0 : start_of(first) - from_ms;
    }
    return std::nullopt;
  }

 private:
  double start_of(std::size_t slice) const { return static_cast<double>(slice) * step_ms_; }

  Slice sum_of(std::size_t first, std::size_t last) const {
    Slice sum;
    for (std::size_t i = first; i < std::min(last, slices_.size()); ++i) merge(sum, slices_[i]);
    return sum;
  }

  const std::vector<Slice>& slices_;
  double step_ms_;
  double length_ms_;
};

}  // namespace

bool has_recovered(const TimeSeries& series, double elapsed_ms, double start_ms, double end_ms) {
  // The latest slice is still being filled.
  const double step_ms = to_milliseconds(series.step);
  const Course course(series, std::floor(elapsed_ms / step_ms) * step_ms);
  const Phase before = course.phase(0, course.slice_at(start_ms)).value_or(Phase());
  return before.tps <= 0 || course.recovery_ms(end_ms, before, true);
}

void measure_events(Measurement& measurement) {
  Run& run = measurement.run;
  const Course course(measurement.series, run.elapsed_ms);
  for (Event& event : run.events) {
    const double end_ms = event.start_ms + event.length_ms;
    event.before = course.phase(0, course.slice_at(run.events.front().start_ms));
    event.during = course.phase(course.slice_at(event.start_ms), course.slice_from(end_ms));
    // Those that the event held up end after it.
    Histogram overlapping;
    for (const Impact& script : event.scripts) overlapping.merge(script.latency);
    if (event.during && !overlapping.empty())
      event.during->p99_ms = to_milliseconds(overlapping.percentile(0.99));
    event.after = course.phase(course.slice_from(end_ms), course.end());
    if (event.before) event.recovery_ms = course.recovery_ms(end_ms, *event.before);
    const Pause pause = course.longest_pause(
        event.start_ms, event.recovery_ms ? end_ms + *event.recovery_ms : run.elapsed_ms);
    event.standstill_ms = pause.end_ms - pause.start_ms;
  }
  if (!run.ledger || run.outages.empty()) return;
  const Outage& outage = run.outages.front();
  const Pause pause = course.longest_pause(outage.start_ms, outage.start_ms + outage.length_ms);
  if (pause.end_ms < run.elapsed_ms)
    run.ledger->first_write_ms = std::max(pause.end_ms - outage.start_ms, 0.0);
}

}  // namespace pgconc::results
