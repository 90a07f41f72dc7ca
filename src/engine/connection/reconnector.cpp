#include "reconnector.hpp"

#include <fmt/core.h>

#include "../error_text.hpp"
#include "pgconc/base/collect.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/units.hpp"

namespace pgconc::engine {
namespace {

/// Later ones lengthen the last, so that a flapping server cannot fill the memory.
constexpr std::size_t most_outages = 100;
/// The one backend that knows why the server crashed need not be the first to say so.
constexpr std::size_t most_causes = 3;
/// Losses that come closer together than this are one outage.
constexpr Duration least_gap = std::chrono::milliseconds(250);

}  // namespace

void Reconnector::take(Connection& connection, TimePoint now) {
  const std::optional<pq::WatchedSocket::Silence> silence = connection.line().silence();
  const std::string cause = results::without_values(text_of(connection.error()));
  const MutexLock lock(mutex_);
  if (!accept(connection)) return;
  begin_outage(silence ? silence->since : now);
  Outage& outage = outages_.back();
  ++outage.connections;
  if (outage.causes.size() < most_causes) add_once(outage.causes, cause);
}

void Reconnector::take_idle(Connection& connection) {
  const MutexLock lock(mutex_);
  if (accept(connection)) ++outages_.back().connections;
}

/// False if it will not be opened again.
bool Reconnector::accept(Connection& connection) {
  ++losses_;
  held_.insert(&connection);
  lost_.push_back(connection.backend());
  if (!endpoint_.reconnects && !control_.aborted()) {
    control_.fail("a connection was lost: " + results::without_values(text_of(connection.error())));
  }
  if (control_.aborted()) return false;
  queue_.push_back(&connection);
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  changed_.notify_one();
  return true;
}

void Reconnector::begin_outage(TimePoint start) {
  if (outages_.empty() ||
      (outages_.size() < most_outages && start > outages_.back().end.value_or(start) + least_gap)) {
    outages_.push_back({start, std::nullopt, 0, {}});
  }
  outages_.back().start = std::min(outages_.back().start, start);
  outages_.back().end.reset();
}

bool Reconnector::has(const Connection& connection) {
  const MutexLock lock(mutex_);
  return held_.count(&connection) > 0;
}

void Reconnector::work() {
  try {
    for (MutexLock lock(mutex_);;) {
      while (queue_.empty() && !halt_.requested()) lock.wait(changed_);
      halt_.throw_if_requested();
      Connection& connection = *queue_.front();
      const std::vector<pq::Backend> lost(lost_.begin() + static_cast<std::ptrdiff_t>(ended_),
                                          lost_.end());
      ended_ = lost_.size();
      lock.unlock();
      reopen(connection, lost);
      lock.lock();
      queue_.pop_front();
      held_.erase(&connection);
      if (queue_.empty() && !outages_.back().end) outages_.back().end = Clock::now();
    }
  } catch (const Interrupted&) {
    // The run is over.
  } catch (const std::exception& error) {
    const MutexLock lock(mutex_);
    control_.fail(
        fmt::format("a connection was lost ({}), and could not be made again within {}: {}",
                    join(outages_.back().causes, "; "),
                    format_duration(pq::reconnection_bound(endpoint_.keywords)), error.what()));
  }
}

void Reconnector::reopen(Connection& connection, const std::vector<pq::Backend>& lost) {
  const TimePoint deadline = Clock::now() + pq::reconnection_bound(endpoint_.keywords);
  for (;; halt_.sleep_for(pq::reconnection_interval)) {
    try {
      return connection.open(halt_, lost);
    } catch (const RunError&) {
      if (Clock::now() >= deadline) throw;
    }
  }
}

void Reconnector::halt() {
  {
    const MutexLock lock(mutex_);
    halt_.request();
    if (!outages_.empty() && !outages_.back().end) outages_.back().end = Clock::now();
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

std::vector<pq::Backend> Reconnector::lost() const {
  const MutexLock lock(mutex_);
  return lost_;
}

std::vector<results::Outage> Reconnector::outages() const {
  const MutexLock lock(mutex_);
  return mapped(outages_, [&](const Outage& outage) {
    return results::Outage{to_milliseconds(outage.start - control_.window.start),
                           to_milliseconds(outage.end.value_or(outage.start) - outage.start),
                           outage.connections, join(outage.causes, "; ")};
  });
}

}  // namespace pgconc::engine
