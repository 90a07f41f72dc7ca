#include "stalls.hpp"

namespace pgconc::bench {
namespace {

/// A worker takes the lock once for so many transactions.
constexpr std::size_t stall_batch = 64;

}  // namespace

Stalls::Stalls(const Strings& scripts, const plan::Load& load, std::vector<const EventSpan*> events)
    : events_(std::move(events)), sources_(sources_of(load)) {
  for (Source& source : sources_) source.batch.reserve(stall_batch);
  for (const std::string& name : scripts)
    courses_.push_back({name, {}, {}, std::vector(events_.size(), results::Impact{name})});
}

void Stalls::ended(std::size_t source, const engine::EndedTransaction& transaction) {
  Batch& batch = sources_[source].batch;
  batch.push_back(transaction);
  if (batch.size() == stall_batch) take(batch);
}

void Stalls::finished(engine::RunResult& /*result*/) {
  for (Source& source : sources_) take(source.batch);
}

std::size_t Stalls::tick_of(TimePoint time) const {
  return std::max(time - origin_, Duration::zero()) / std::chrono::milliseconds(1);
}

void Stalls::take(Batch& batch) {
  const MutexLock lock(mutex_);
  for (const engine::EndedTransaction& transaction : batch) {
    Course& course = courses_[transaction.kind];
    const TimePoint due = transaction.end - transaction.latency;
    const std::size_t last = tick_of(transaction.end);
    if (last >= course.done.size()) {
      course.done.resize(last + 1024);
      course.waiting.resize(last + 1024);
    }
    const auto marks = course.waiting.begin();
    std::fill(marks + static_cast<std::ptrdiff_t>(tick_of(due)),
              marks + static_cast<std::ptrdiff_t>(last + 1), true);
    const bool is_done = transaction.outcome == engine::EndedTransaction::Outcome::done;
    if (is_done) course.done[last] = true;
    for (std::size_t i = 0; i < events_.size(); ++i) {
      if (transaction.end < events_[i]->start.load()) continue;
      course.impacts[i].failed += is_done ? 0 : 1;
      if (due <= events_[i]->end.load()) course.impacts[i].latency.record(transaction.latency);
    }
  }
  batch.clear();
}

/// Of those that reach into these ticks.
double Stalls::longest_stall(const Course& course, std::size_t from, std::size_t to) {
  std::size_t longest = 0;
  std::size_t length = 0;
  for (std::size_t tick = 0; tick < course.done.size(); ++tick) {
    length = course.waiting[tick] && !course.done[tick] ? length + 1 : 0;
    if (tick >= from && tick + 1 - length <= to) longest = std::max(longest, length);
  }
  return static_cast<double>(longest);
}

std::vector<results::Impact> Stalls::impacts_of(std::size_t event) const {
  const MutexLock lock(mutex_);
  std::vector<results::Impact> impacts;
  for (const Course& course : courses_) {
    results::Impact& impact = impacts.emplace_back(course.impacts[event]);
    impact.stall_ms =
        longest_stall(course, tick_of(events_[event]->start), tick_of(events_[event]->end));
    if (const std::optional<results::Percentiles> times = percentiles_of(impact.latency)) {
      impact.p99_ms = times->p99;
      impact.max_ms = times->max;
    }
  }
  return impacts;
}

void Stalls::add_to(results::Measurement& measurement) const {
  const MutexLock lock(mutex_);
  // The engine lists the scripts only of a mix.
  if (measurement.scripts.empty())
    measurement.scripts.push_back(
        {measurement.run, courses_.front().name, measurement.histograms.latency});
  for (std::size_t i = 0; i < courses_.size(); ++i) {
    measurement.scripts[i].stall_ms = longest_stall(courses_[i], 0, SIZE_MAX);
    measurement.run.stall_ms = std::max(measurement.run.stall_ms, measurement.scripts[i].stall_ms);
  }
}

}  // namespace pgconc::bench
