#include "application_run.hpp"

#include <fmt/core.h>

#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;

constexpr Duration tick = 10ms;
constexpr Duration time_for_first_request = 2min;
/// More than deadlock_timeout, so that a request in a deadlock gets its answer.
constexpr Duration grace = 2s;

}  // namespace

ApplicationRun::ApplicationRun(const ForeignRun& run, const app::Commands& commands, Routes& routes,
                               std::int64_t& client_id)
    : run_(run),
      routes_(routes),
      application_(commands, run.context.prepared.server.session()),
      for_traffic_(run.context.prepared.server.session()),
      copies_(run.cell.load.clients, [this, &commands, &client_id] {
        return start_traffic(commands, front_.value().url(), ++client_id, for_traffic_);
      }) {
  application_.await_ready(run.context.stop);
  front_.emplace(application_.address(),
                 [this](const auto& request, const auto& forward) { handle(request, forward); });
}

ApplicationRun::~ApplicationRun() {
  application_.end();
}

ApplicationRun::Conflicts ApplicationRun::conflicts() const {
  return {application_.proxy().serialization_failures(), application_.proxy().deadlocks()};
}

void ApplicationRun::handle(const app::HttpRequest& request, const app::Front::Forward& forward) {
  MutexLock lock(mutex_);
  if (stage_ != Stage::open) return;
  ++in_flight_;
  lock.unlock();
  has_request_ = true;
  RequestCounter::Ended ended;
  ended.conflicts_at_start = conflicts().all();
  ended.start = Clock::now();
  const app::HttpAnswer answer = forward();
  if (answer.status > 0 && answer.status < 400 && !app::is_safe_method(request.method))
    has_written_ = true;
  lock.lock();
  ended.end = Clock::now();
  ended.conflicts_at_end = conflicts().all();
  ended.status = answer.status;
  ended.is_cancelled = stage_ == Stage::cancelled;
  if (!answer.is_stream) {
    ended.route = routes_.number_of(request.action, request.target);
    if (counter_.count(ended)) has_odd_failure_ = true;
  }
  if (--in_flight_ == 0) request_ended_.notify_one();
}

void ApplicationRun::tend() {
  const Context& context = run_.context;
  context.stop.throw_if_requested();
  has_written_ ? application_.check_connected() : application_.check();
  if (has_odd_failure_ && !std::exchange(has_shown_output_, true) && run_.is_first)
    context.listener.warn("the application failed a request, and no conflict was the cause." +
                          application_.last_lines());
  copies_.tend();
  // One that is merely unlucky gives its place to one that lasts.
  const TrafficCopies::Endings& ended = copies_.endings();
  if (ended.all > 2 * run_.cell.load.clients + 2) {
    if (!has_request_)
      throw RunError("the traffic ends with no request to APP_URL." + copies_.last_lines());
    if (ended.bad == ended.all && conflicts().all() == 0)
      throw RunError(fmt::format("the traffic failed all {} times, with no conflict.{}", ended.all,
                                 copies_.last_lines()));
  }
  if (const TimePoint now = Clock::now(); now >= next_progress_) {
    next_progress_ += context.listener.progress_interval().value_or(1h);
    MutexLock lock(mutex_);
    const results::LiveFigures figures = counter_.take_recent(now);
    lock.unlock();
    context.listener.run_goes_on(figures);
  }
}

void ApplicationRun::tend_until(TimePoint time) {
  while (Clock::now() < time) {
    tend();
    run_.context.stop.sleep_until(std::min(time, Clock::now() + tick));
  }
}

void ApplicationRun::await_first_request() {
  const TimePoint deadline = Clock::now() + time_for_first_request;
  while (!has_request_) {
    if (Clock::now() > deadline)
      throw RunError(fmt::format("the traffic sent no request to APP_URL within {} minutes",
                                 time_for_first_request / 1min));
    tend_until(Clock::now() + tick);
  }
}

void ApplicationRun::drain() {
  MutexLock lock(mutex_);
  stage_ = Stage::draining;
  const TimePoint deadline = Clock::now() + grace;
  while (in_flight_ > 0 && lock.wait_until(request_ended_, deadline)) {
  }
  stage_ = Stage::cancelled;
  lock.unlock();
  front_.reset();
}

results::Measurement ApplicationRun::measure() {
  await_first_request();
  const plan::Limits& limits = run_.cell.load.limits;
  const Duration length = limits.duration.value_or(Duration::zero());
  const TimePoint start = Clock::now() + limits.warmup;
  {
    const MutexLock lock(mutex_);
    counter_.measure(start, length);
  }
  run_.launch({start, start + length, results::TimeSeries::interval_for(length)});
  if (const std::optional<Duration> interval = run_.context.listener.progress_interval())
    next_progress_ = start + *interval;
  tend_until(start);
  const Conflicts before = conflicts();
  const Duration cpu_before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  tend_until(start + length);
  const Conflicts after = conflicts();
  const Duration cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  drain();
  has_written_ ? application_.check_connected() : application_.check();

  const MutexLock lock(mutex_);
  results::Measurement measurement = counter_.finish(routes_.names());
  measurement.run.client_cpu_us = to_milliseconds(cpu) * 1000;
  if (measurement.run.committed == 0) {
    throw RunError(measurement.run.failed > 0
                       ? "every request failed." + application_.last_lines()
                       : "no request ended in the measured time. Use a longer --duration");
  }
  measurement.errors = {
      {std::string(sqlstate::serialization_failure),
       after.serialization_failures - before.serialization_failures, "could not serialize access"},
      {std::string(sqlstate::deadlock_detected), after.deadlocks - before.deadlocks,
       "deadlock detected"}};
  erase_if(measurement.errors, [](const results::ErrorCount& error) { return error.count == 0; });
  return measurement;
}

}  // namespace pgconc::bench
