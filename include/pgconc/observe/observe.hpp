#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "pgconc/db/session.hpp"
#include "pgconc/results/results.hpp"
#include "pgconc/results/scene.hpp"

/// Wait events and the server's counters. Nothing here needs a privilege or creates anything.
namespace pgconc::observe {

/// When to sample.
struct Period {
  TimePoint start;
  TimePoint end = TimePoint::max();
  Duration step{};  ///< of the timeline; zero for none
};

/// A backend that waits for a lock, or holds one that another waits for.
struct Sighting {
  std::int64_t pid = 0;
  std::string query;
  bool is_waiting = false;
  /// Of a holder: the lock, as `results::Blocking` has it.
  std::string lock;
  std::string table;
};

/// The script and line of a backend that is pgconc's.
using Identify = std::function<std::optional<results::Party>(const Sighting&)>;

/// One run that is about to start.
struct ObservedRun {
  std::vector<int> backends;
  std::string sql;  ///< tables that it names are the task's, as are those that the backends lock
  /// Before PostgreSQL 15, exact statistics take a second's wait for each run.
  bool worth_waiting_for = false;
  std::string application;  ///< if set, the backends are those that have this name at the time
  Identify identify;        ///< it is called on the sampler's thread
  Duration commit_delay{};  ///< that the server sleeps before a flush; zero if it never does
};

class Sampler;
struct Snapshot;

/// Observes the runs of a job, one at a time. Whatever it cannot see is absent from the results,
/// with a note; it throws only `Interrupted`, and `ConnectionError` for the loss of `session`.
class Observer {
 public:
  /// `session` is the one that sets tables up and checks them, whose own work must not be counted.
  /// With no `interval` one is chosen for each run, and zero turns sampling off.
  Observer(db::Session& session, db::Target target, std::optional<Duration> interval,
           const Stop& stop, Strings& notes);
  ~Observer();

  /// After the set-up, and before the clock starts.
  void prepare(ObservedRun subject);
  /// Returns at once.
  void launch(const Period& period);
  /// As soon as the run is over, however it ended.
  void halt();
  /// Fills in what was seen. Unless the backends have exited, their statistics are not yet in.
  void finish(results::Run& run, bool backends_exited);

 private:
  void start_sampler();

  db::Session& session_;
  db::Target target_;
  std::optional<Duration> interval_;
  const Stop& stop_;
  Strings& notes_;
  ObservedRun subject_;
  std::unique_ptr<Snapshot> before_;
  std::optional<db::Session> connection_;  ///< the sampler's
  std::unique_ptr<Sampler> sampler_;
};

struct WatchOptions {
  std::optional<Duration> duration;  ///< none to go on until a stop
  std::optional<Duration> interval;
  /// Gets the latest scene ten times a second, on the caller's thread.
  std::function<void(const results::Scene&)> show;
};

/// Samples every other client backend and any standbys' lag, and fills `results.watch`. A stop or a
/// lost connection ends it early, keeping what was seen. `session` must not be one that a stop
/// cancels.
void watch(db::Session& session, const db::Target& target, const WatchOptions& options,
           const Stop& stop, results::Results& results);

}  // namespace pgconc::observe
