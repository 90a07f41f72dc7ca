#include "request_counter.hpp"

#include <utility>

namespace pgconc::bench {

void RequestCounter::measure(TimePoint start, Duration length) {
  recent_start_ = start_ = start;
  end_ = start + length;
  counts_.series = results::TimeSeries(length);
}

/// Nothing tells which request a connection works for. So each conflict explains at most one
/// failure, of a request that was under way. Taking the earliest leaves the most for the others.
bool RequestCounter::claim_conflict(const Ended& request) {
  claimed_.resize(std::max<std::size_t>(claimed_.size(), request.conflicts_at_end));
  for (std::int64_t i = request.conflicts_at_start; i < request.conflicts_at_end; ++i) {
    if (claimed_[i]) continue;
    claimed_[i] = true;
    return true;
  }
  return false;
}

bool RequestCounter::count(const Ended& request) {
  const bool has_failed = request.is_cancelled || request.status == 0 || request.status >= 500;
  results::Counters one;
  (has_failed ? one.failed : one.committed) = 1;
  if (has_failed && !request.is_cancelled)
    (claim_conflict(request) ? one.conflicted : one.unexpected) = 1;
  results::Run& run = counts_.run;
  if (request.end < start_) {
    run.warmup += one;
    return one.unexpected > 0;
  }
  counts_.scripts.resize(std::max(counts_.scripts.size(), request.route + 1));
  bounds_.scripts.resize(counts_.scripts.size());
  const Duration latency = request.end - request.start;
  results::Measurement& times = has_failed ? bounds_ : counts_;
  times.histograms.latency.record(latency);
  times.scripts[request.route].latency.record(latency);
  if (request.end > end_) {
    run.drain += one;
    run.cancelled += request.is_cancelled ? 1 : 0;
    return one.unexpected > 0;
  }
  run += one;
  counts_.scripts[request.route] += one;
  for (results::Slice* slice : {&counts_.series.at(request.end - start_), &recent_}) {
    slice->counters += one;
    if (!has_failed) slice->latency.record(latency);
  }
  return one.unexpected > 0;
}

results::LiveFigures RequestCounter::take_recent(TimePoint now) {
  if (now <= start_) return {};
  const TimePoint from = std::exchange(recent_start_, now);
  return {std::exchange(recent_, {}).as_point(from - start_, now - from)};
}

results::Measurement RequestCounter::finish(const Strings& routes) {
  counts_.histograms.latency.merge_lower_bounds(bounds_.histograms.latency);
  counts_.scripts.resize(routes.size());
  bounds_.scripts.resize(routes.size());
  for (std::size_t i = 0; i < routes.size(); ++i) {
    counts_.scripts[i].name = routes[i];
    counts_.scripts[i].latency.merge_lower_bounds(bounds_.scripts[i].latency);
  }
  counts_.conclude(end_ - start_);
  return std::move(counts_);
}

}  // namespace pgconc::bench
