#include "pgconc/history/overview.hpp"

namespace pgconc::history {

void Traffic::add(std::uint64_t session, std::optional<LogTime> time) {
  constexpr LogTime longest_silence = 60'000;
  constexpr LogTime window_length = 10'000;
  constexpr std::size_t most_sessions = 50'000;
  if (time) {
    const LogTime step = *time - latest_.value_or(*time);
    if (step > 0 && step <= longest_silence) span_ += step;
    // Sessions log a little out of order. A long way back is another file, or the end of summer
    // time.
    if (step >= 0 || step < -longest_silence) latest_ = time;
  }
  if (span_ - window_start_ > window_length || window_.size() > most_sessions) {
    earlier_peak_ = peak_sessions();
    window_.clear();
    window_start_ = span_;
  }
  ++statements_;
  window_.try_emplace(session, statements_, 0).first->second.second = statements_;
}

std::int64_t Traffic::peak_sessions() const {
  std::vector<std::pair<std::int64_t, int>> changes;
  for (const auto& [session, span] : window_)
    changes.insert(changes.end(), {{span.first, 1}, {span.second + 1, -1}});
  std::sort(changes.begin(), changes.end());
  std::int64_t peak = earlier_peak_;
  std::int64_t at_work = 0;
  for (const auto& change : changes) peak = std::max(peak, at_work += change.second);
  return peak;
}

}  // namespace pgconc::history
