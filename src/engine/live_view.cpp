#include "live_view.hpp"

#include <cmath>

namespace pgconc::engine {

LiveView::LiveView(const RunOptions& options, const plan::Load& load, std::uint64_t arrival_seed,
                   const Window& window, Recorders& recorders)
    : options_(options), window_(window), recorders_(recorders), previous_(window.start) {
  if (!options.on_progress) return;
  // So that an interval begins where the warm-up ends.
  const Duration first = (window.start - window.launch) % options.progress_interval;
  next_ = window.launch + (first > Duration::zero() ? first : options.progress_interval);
  if (load.rate)
    next_arrival_ = arrivals_.emplace(load, arrival_seed, options.may_end != nullptr).take();
}

void LiveView::wait_until(TimePoint end, const std::function<bool(TimePoint)>& wait) {
  while (options_.on_progress && next_ <= end) {
    if (wait(next_)) return;
    const TimePoint now = Clock::now();
    report(std::min(now, end));
    while (next_ <= now) next_ += options_.progress_interval;
  }
  wait(end);
}

void LiveView::report(TimePoint now) {
  results::LiveFigures figures;
  if (now > previous_) {
    figures.recent = recorders_.take_recent().as_point(previous_ - window_.start, now - previous_);
    previous_ = now;
  }
  if (arrivals_) {
    const std::int64_t due = arrivals_due(now - window_.launch);
    figures.backlog = std::max<std::int64_t>(due - recorders_.started(), 0);
  }
  options_.on_progress(figures);
}

/// A rate far beyond any server's must not keep the run from ending, so the count may fall short.
std::int64_t LiveView::arrivals_due(Duration offset) {
  const std::int64_t most = due_ + std::llround(1e6 * to_seconds(options_.progress_interval));
  for (; next_arrival_ && *next_arrival_ <= offset && due_ < most; ++due_)
    next_arrival_ = arrivals_->take();
  return due_;
}

}  // namespace pgconc::engine
