#include "pauses.hpp"

#include <fmt/core.h>

#include <cmath>

namespace pgconc::import {

void LoggedPauses::add(const history::SentTransaction& sent) {
  const std::vector<history::LogTime>& times = sent.times;
  if (times.empty() || (times.size() == 1 && !sent.shape.is_block)) return;
  gaps_.resize(times.size());
  ++transactions_;
  has_durations_ = has_durations_ || !sent.took.empty();
  for (std::size_t step = 0; step < times.size(); ++step) {
    has_fractions_ = has_fractions_ || times[step] % 1000 != 0;
    const history::LogTime next =
        step + 1 < times.size() ? times[step + 1] : sent.ended.value_or(times[step]);
    const double length =
        static_cast<double>(std::max<history::LogTime>(next - times[step], 0)) * 1000 -
        static_cast<double>(step < sent.took.size() ? sent.took[step] : 0);
    Gap& gap = gaps_[step];
    gap.sum += length;
    gap.second_longest = std::clamp(length, gap.second_longest, gap.longest);
    gap.longest = std::max(gap.longest, length);
  }
}

std::vector<std::int64_t> LoggedPauses::to_replay(const history::Shape& shape) const {
  // A replay's own round trip, and a quick statement's work, in microseconds.
  const double own_time = has_durations_ ? 50 : 100;
  constexpr double shortest = 300;
  constexpr double shortest_among_reads = 2000;
  constexpr double longest = 1e6;
  constexpr std::int64_t fewest_in_whole_seconds = 1000;
  std::vector<std::int64_t> pauses(shape.steps.size() + 1);
  if (transactions_ < (has_fractions_ ? 1 : fewest_in_whole_seconds)) return pauses;
  double owed = 0;
  for (std::size_t step = 1; step <= gaps_.size(); ++step) {
    const bool is_end = step == shape.steps.size();
    if (is_end && !shape.is_block) break;
    const Gap& gap = gaps_[step - 1];
    const double excess = has_fractions_ && transactions_ > 1
                              ? std::max(gap.longest - gap.second_longest - 1000, 0.0)
                              : 0;
    owed = std::max(owed + (gap.sum - excess) / static_cast<double>(transactions_) - own_time, 0.0);
    const bool only_reads = !is_end && shape.steps[step].form->only_reads_tables;
    if (owed < (only_reads ? shortest_among_reads : shortest)) continue;
    const double unit = owed < 10'000 ? 100 : 1000;
    pauses[step] = std::llround(std::round(std::min(owed, longest) / unit) * unit);
    owed = 0;
  }
  return pauses;
}

std::string pause_text(std::int64_t microseconds) {
  if (microseconds == 0) return {};
  return microseconds % 1000 == 0 ? fmt::format("\\sleep {} ms\n", microseconds / 1000)
                                  : fmt::format("\\sleep {} us\n", microseconds);
}

}  // namespace pgconc::import
