#include <fmt/core.h>

#include <atomic>
#include <future>

#include "live_view.hpp"
#include "pgconc/base/collect.hpp"
#include "pgconc/base/error.hpp"
#include "schedulers/scheduler.hpp"
#include "transport/transport.hpp"

namespace pgconc::engine {
namespace {

using namespace std::chrono_literals;

/// How long the server gets to act on cancel requests before the connections are broken.
constexpr Duration cancel_patience = 1s;

Duration client_cpu_time(const RunOptions& options) {
  // First, since reading a running thread's clock brings the process's up to date.
  const Duration other = options.other_cpu_time ? options.other_cpu_time() : Duration::zero();
  return read_clock(CLOCK_PROCESS_CPUTIME_ID) - other;
}

void open_window(Window& window, const plan::Limits& limits, bool is_open_ended) {
  window.launch = window.start = Clock::now();
  if (!limits.duration) return;
  window.start += limits.warmup;
  window.interval = results::TimeSeries::interval_for(*limits.duration);
  if (!is_open_ended) window.closes = window.start + *limits.duration;
}

/// The end lies ahead when it is set, so that nothing has been counted beyond it.
void close_when_allowed(Control& control, Duration least, const RunOptions& options, LiveView& live,
                        Recorders& recorders) {
  Window& window = control.window;
  while (!control.aborted() && !options.may_end([&] { return recorders.series_so_far(); }))
    live.wait_until(Clock::now() + 100ms,
                    [&](TimePoint time) { return control.sleep_until(time); });
  const Duration so_far = Clock::now() + 50ms - window.start;
  window.closes = window.start + std::max(least, (so_far / window.interval + 1) * window.interval);
}

void hold_at_start(Control& control, Scheduler& scheduler, const RunOptions& options) {
  control.await_ready();
  try {
    if (options.on_ready) options.on_ready();
  } catch (...) {
    // Workers can be joined only once they are released.
    control.abort();
    scheduler.launch();
    scheduler.wake();
    throw;
  }
}

/// Returns once every worker is done, whatever the server does.
void wind_down(Control& control, Scheduler& scheduler,
               const std::vector<pq::WatchedSocket*>& lines) {
  if (control.await_done(TimePoint())) return;
  control.abort();
  scheduler.wake();
  // A request that overtakes its statement is ignored by the server, so it is sent again.
  const TimePoint give_up = Clock::now() + cancel_patience;
  while (!control.await_done(Clock::now() + 20ms)) {
    if (Clock::now() < give_up) {
      pq::cancel_statements(lines, give_up);
    } else {
      for (pq::WatchedSocket* line : lines) line->sever({"the run ended", give_up});
    }
  }
}

/// On a new connection, since the run's own may all be lost.
void clear_prepared(PreparedTransactions& prepared, const Endpoint& endpoint,
                    const plan::Limits& limits, RunResult& result) {
  if (prepared.has_entries() && !limits.leaves_prepared) {
    const std::vector<WorkloadStatement> none;
    const Encodings encodings(none, plan::Protocol::simple);
    Connection connection(endpoint, none, encodings, {});
    try {
      const pq::Watchdog watchdog(endpoint.keywords, {&connection.line()});
      connection.open(pq::final_stop(), result.lost);
      prepared.roll_back_rest(connection);
    } catch (const std::runtime_error&) {
      // They are named below.
    }
  }
  for (const std::string& note : {prepared.rolled_back(), prepared.left()}) {
    if (!note.empty()) result.measurement.notes.push_back(note);
  }
  if (result.failure && !prepared.left().empty()) *result.failure += ". " + prepared.left();
}

void name_parts(results::Measurement& measurement, const Workload& workload) {
  for (std::size_t i = 0; i < measurement.scripts.size(); ++i) {
    measurement.scripts[i].name = workload.kinds()[i];
  }
  for (std::size_t i = 0; i < measurement.statements.size(); ++i) {
    measurement.statements[i].name = workload.statements()[i].name;
  }
}

}  // namespace

TimedRun::TimedRun(Workload& workload, const plan::Load& load, Endpoint endpoint, const Stop& stop)
    : workload_(workload),
      load_(load),
      endpoint_(std::move(endpoint)),
      stop_(stop),
      encodings_(std::make_unique<Encodings>(workload.statements(), load.protocol)) {
  while (static_cast<std::int64_t>(connections_.size()) < load.connections) {
    connections_.push_back(
        std::make_unique<Connection>(endpoint_, workload.statements(), *encodings_, load));
    lines_.push_back(&connections_.back()->line());
    trails_.push_back(&connections_.back()->trail());
    connections_.back()->know(trails_);
  }
  watchdog_.emplace(endpoint_.keywords, lines_);
  try {
    open_connections();
  } catch (const std::exception&) {
    tidy_up();
    throw;
  }
}

TimedRun::~TimedRun() {
  tidy_up();
}

void TimedRun::open_connections() {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> opened = 0;
  const auto open_until = [&](std::size_t end) {
    try {
      for (std::size_t i = 0; next < end && (i = next++) < end; ++opened) {
        connections_[i]->open(stop_);
        if (load_.connects_each_time) connections_[i]->hang_up();
      }
    } catch (const std::exception&) {
      next = end;
      throw;
    }
  };
  open_until(1);
  // Starting backends is most of the time between short runs, so a second thread helps. But pgbench
  // reports the time that they take one after another, and a pooler must be met by one at a time.
  const bool has_helper = connections_.size() > 4 && !load_.limits.lets_finish &&
                          endpoint_.pooling == pq::Pooling::none;
  try {
    std::future<void> helper =
        std::async(has_helper ? std::launch::async | std::launch::deferred : std::launch::deferred,
                   open_until, connections_.size());
    open_until(connections_.size());
    helper.get();
  } catch (const RunError& error) {
    throw RunError(fmt::format("could open only {} of {}: {}", opened.load(),
                               counted(load_.connections, "connection"), error.what()));
  }
  for (const auto& connection : connections_) first_connections_ += connection->connect_time();
}

void TimedRun::tidy_up() {
  for (const auto& connection : connections_) {
    const bool was_open = connection->is_open();
    connection->tidy_up();
    // A pooler that has stopped answering would make each connection wait in turn.
    if (was_open && !connection->is_open()) return;
  }
}

std::vector<int> TimedRun::backend_pids() const {
  return mapped(connections_, [](const auto& connection) { return connection->backend().pid; });
}

Strings TimedRun::changed_settings() {
  Strings changes;
  try {
    for (const auto& connection : connections_) {
      for (const std::string& change : connection->changed_settings(stop_))
        add_once(changes, change);
      if (!changes.empty()) break;
    }
  } catch (const RunError&) {
    // A server that went away after the run is for the checks to report.
  }
  return changes;
}

RunResult TimedRun::run(const RunOptions& options) {
  Control control(load_.threads);
  Reconnector reconnector(endpoint_, control);
  PreparedTransactions prepared;
  const std::uint64_t arrival_seed = Random::derive(options.seed, 0);
  const bool is_open_ended = options.may_end && load_.limits.duration;
  Driver driver(load_, workload_, control, reconnector, prepared, arrival_seed, is_open_ended);
  Recorders recorders({&control.window, load_.limits.duration.value_or(Duration::zero()),
                       workload_.kinds().size(),
                       options.per_statement ? workload_.statements().size() : 0,
                       workload_.weight(), &options.observers});
  std::vector<Lane> lanes;
  // Ranks share the seed, and so the arrivals, but not their backoffs.
  const std::uint64_t jitter_seed = Random::derive(options.seed, 1 + load_.share.rank);
  for (const auto& connection : connections_) {
    lanes.push_back({connection.get(), workload_.make_executor(*connection), nullptr,
                     Random(Random::derive(jitter_seed, lanes.size()))});
  }
  const SchedulerContext context{load_, control, driver, prepared, lanes, recorders};
  std::unique_ptr<Scheduler> scheduler = load_.scheduler == plan::SchedulerKind::threads
                                             ? make_thread_scheduler(context)
                                             : make_event_scheduler(context);
  hold_at_start(control, *scheduler, options);
  const Stop::Callback on_stop(stop_, [&] { control.abort(); });

  Duration cpu_before = client_cpu_time(options);
  open_window(control.window, load_.limits, is_open_ended);
  const Window& window = control.window;
  scheduler->launch();
  if (options.on_launch) options.on_launch(window);
  for (TransactionObserver* observer : options.observers) observer->launched(window);
  LiveView live(options, load_, arrival_seed, window, recorders);
  const auto sleep = [&](TimePoint time) { return control.sleep_until(time); };
  if (window.start > window.launch) {
    live.wait_until(window.start, sleep);
    cpu_before = client_cpu_time(options);
  }
  if (is_open_ended) {
    close_when_allowed(control, load_.limits.duration.value_or(Duration()), options, live,
                       recorders);
    driver.end_arrivals();
  }
  if (load_.limits.duration) {
    live.wait_until(window.end(), sleep);
  } else {
    live.wait_until(window.end(),
                    [&](TimePoint time) { return control.await_done_or_abort(time); });
  }
  const Duration cpu = client_cpu_time(options) - cpu_before;
  if (load_.limits.duration) control.await_done_or_abort(window.end() + options.grace);
  wind_down(control, *scheduler, lines_);
  const std::string io(scheduler->waits_by());
  scheduler.reset();
  reconnector.halt();

  driver.count_untaken_arrivals(recorders.add());
  RunResult result{recorders.merge(), control.failure(), reconnector.lost(),
                   pq::servers_of(lines_)};
  // A script's closing sleep is part of a run by count, though no worker sits through it.
  if (!load_.limits.duration) control.sleep_until(recorders.last_ending());
  result.measurement.conclude((load_.limits.duration ? window.end() : recorders.last_ending()) -
                              window.start);
  results::Run& run = result.measurement.run;
  run.client_cpu_us = to_milliseconds(cpu) * 1000;
  run.outages = reconnector.outages();
  run.io = {io};
  for (const auto& connection : connections_)
    add_once<std::string>(run.transports, connection->is_direct() ? "direct" : "libpq");
  result.measurement.first_connections_ms = to_milliseconds(first_connections_);
  clear_prepared(prepared, endpoint_, load_.limits, result);
  name_parts(result.measurement, workload_);
  workload_.add_figures(result.measurement);
  for (TransactionObserver* observer : options.observers) observer->finished(result);
  return result;
}

}  // namespace pgconc::engine
