#include "arrivals.hpp"

#include <cmath>
#include <limits>

namespace pgconc::engine {
namespace {

/// Ten years, so that a tiny rate cannot overflow the clock.
constexpr double longest_wait = 315'360'000;

std::int64_t count_of(const plan::Load& load) {
  constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();
  const std::int64_t clients = std::max(load.clients, load.share.clients);
  const bool is_endless = load.limits.duration || load.limits.transactions > endless / clients;
  return is_endless ? endless : clients * load.limits.transactions;
}

}  // namespace

Arrivals::Arrivals(const plan::Load& load, std::uint64_t seed, bool is_open_ended)
    : rate_(load.rate.value()),
      share_(load.share),
      most_(count_of(load)),
      end_(load.limits.duration && !is_open_ended ? load.limits.warmup + *load.limits.duration
                                                  : Duration::max()),
      random_(seed) {}

std::optional<Duration> Arrivals::take() {
  const MutexLock lock(mutex_);
  while (drawn_ < most_ && latest_ < end_) {
    const double gap = std::min(-std::log1p(-random_.fraction()) / rate_, longest_wait);
    latest_ = std::min(latest_ + from_seconds(gap), from_seconds(longest_wait));
    if (drawn_++ % share_.slots % share_.ranks == share_.rank && latest_ < end_) return latest_;
  }
  return std::nullopt;
}

void Arrivals::take_rest(const std::function<void(Duration, std::int64_t)>& visit) {
  MutexLock lock(mutex_);
  if (end_ == Duration::max()) return;
  const double of_all_ranks = rate_ * to_seconds(end_ - latest_);
  if (of_all_ranks <= 1e6) {
    lock.unlock();
    while (const std::optional<Duration> due = take()) visit(*due, 1);
    return;
  }
  const std::int64_t slots = (share_.slots - share_.rank + share_.ranks - 1) / share_.ranks;
  const std::int64_t expected =
      std::llround(of_all_ranks * static_cast<double>(slots) / static_cast<double>(share_.slots));
  constexpr std::int64_t parts = 10'000;
  for (std::int64_t part = 0; part < parts; ++part) {
    visit(latest_ + (end_ - latest_) / parts * part,
          expected / parts + (part < expected % parts ? 1 : 0));
  }
  latest_ = end_;
}

}  // namespace pgconc::engine
