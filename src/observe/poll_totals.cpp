#include "poll_totals.hpp"

namespace pgconc::observe {
namespace {

constexpr std::int64_t most_intervals = 240;

}  // namespace

void PollTotals::add(Poll poll) {
  recent_.push_back(std::move(poll));
  if (recent_.size() <= most_recent) return;
  count(recent_.front());
  recent_.pop_front();
}

void PollTotals::thin() {
  std::deque<Poll> kept;
  for (std::size_t i = 1; i < recent_.size(); i += 2) kept.push_back(std::move(recent_[i]));
  recent_ = std::move(kept);
}

void PollTotals::finish(Duration length, results::Observation& observation,
                        results::Timeline& timeline) {
  for (const Poll& poll : recent_) {
    if (poll.offset <= length) count(poll);
  }
  recent_.clear();
  observation.waits = total_.waits;
  observation.sampling.polls = total_.sampling.polls;
  observation.sampling.idle_in_transaction = total_.sampling.idle_in_transaction;
  for (auto& [number, interval] : intervals_) {
    interval.start_ms = to_milliseconds(step_ * number);
    interval.length_ms = to_milliseconds(std::min(step_, length - step_ * number));
    timeline.waits.push_back(interval);
  }
}

void PollTotals::count(const Poll& poll) {
  results::merge_waits(total_.waits, poll.waits);
  ++total_.sampling.polls;
  total_.sampling.idle_in_transaction += poll.idle_in_transaction;
  if (step_ == Duration::zero()) return;
  while (poll.offset / step_ >= most_intervals) widen_steps();
  results::WaitInterval& interval = intervals_[poll.offset / step_];
  ++interval.polls;
  for (const results::Wait& wait : poll.waits) interval.samples[wait.name()] += wait.samples;
}

void PollTotals::widen_steps() {
  std::map<std::int64_t, results::WaitInterval> wider;
  for (const auto& [number, interval] : intervals_) {
    results::WaitInterval& into = wider[number / 2];
    into.polls += interval.polls;
    for (const auto& [name, samples] : interval.samples) into.samples[name] += samples;
  }
  intervals_ = std::move(wider);
  step_ *= 2;
}

}  // namespace pgconc::observe
