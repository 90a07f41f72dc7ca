#include <cmath>

#include "pgconc/history/overview.hpp"

namespace pgconc::history {

void Traffic::add(std::uint64_t session, std::optional<LogTime> time) {
  constexpr LogTime longest_pause = 60'000;
  constexpr LogTime window_length = 10'000;
  constexpr std::size_t most_sessions = 50'000;
  if (time) {
    const LogTime step = *time - latest_.value_or(*time);
    if (step > longest_pause) {
      ++silences_;
      silent_ += step;
    } else if (step > 0) {
      span_ += step;
      const auto open = static_cast<double>(open_);
      in_blocks_ += open * static_cast<double>(step);
      in_pairs_ += open * (open - 1) * static_cast<double>(step);
    }
    // Sessions log a little out of order. A long way back is another file, or the end of summer
    // time.
    if (step >= 0 || step < -longest_pause) latest_ = time;
  }
  if (span_ + silent_ - window_start_ > window_length || window_.size() > most_sessions) {
    earlier_peak_ = peak_sessions();
    window_.clear();
    window_start_ = span_ + silent_;
  }
  ++statements_;
  window_.try_emplace(session, statements_, 0).first->second.second = statements_;
}

void Traffic::follow_block(bool was_open, bool is_open) {
  if (is_open && !was_open && open_ > 0) ++overlaps_;
  open_ += int{is_open} - int{was_open};
}

double Traffic::seconds() const {
  const bool is_quiet =
      silences_ > 0 && statements_ < (silences_ < 3 ? 10 : 1000) * (silences_ + 1);
  // The last transaction has a silence of its own, which the log does not show.
  return static_cast<double>(span_ + (is_quiet ? silent_ + silent_ / silences_ : 0)) / 1000;
}

/// Where transactions arrive at random, each finds as many others open as are open on average.
double Traffic::busy_seconds() const {
  constexpr std::int64_t fewest_overlaps = 30;
  if (overlaps_ < fewest_overlaps || in_pairs_ == 0) return seconds();
  const double busy = in_blocks_ * in_blocks_ / in_pairs_ / 1000;
  return 2 * busy < seconds() ? busy : seconds();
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

std::int64_t Traffic::clients(double share) const {
  // One session keeps at most one busy on average, and then four seldom all are.
  constexpr std::int64_t fewest = 4;
  constexpr double most = 1000;
  const std::int64_t peak = peak_sessions();
  if (peak > 1 && share == 1) return peak;
  const double open = in_blocks_ > 0 ? in_blocks_ / 1000 / busy_seconds() / share : 0;
  const double needed = std::min(std::ceil(open + 3 * std::sqrt(open)), most);
  return std::max({peak, fewest, static_cast<std::int64_t>(needed)});
}

}  // namespace pgconc::history
