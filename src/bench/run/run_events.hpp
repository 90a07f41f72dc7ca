#pragma once

#include <list>
#include <thread>

#include "load_share.hpp"
#include "pgconc/bench/bench.hpp"

namespace pgconc::bench {

/// Carries out the events of one run, each on a thread of its own.
class RunEvents {
 public:
  /// Opens a connection for each script. `order` is the load's, and `load` its share in this
  /// process, which must outlast `finish`. Throws `RunError` or `Interrupted`.
  RunEvents(const Job& job, const plan::Conditions& conditions, const RunOrder& order,
            engine::TimedRun& load, lab::Cluster* cluster, const Stop& stop);
  RunEvents(const RunEvents&) = delete;
  RunEvents& operator=(const RunEvents&) = delete;
  ~RunEvents() { halt(); }

  /// `start` is the end of the warm-up.
  void launch(TimePoint start);
  /// Cancels any script that is still running, and waits for any failure to be over.
  void halt();
  /// After `halt`. Throws `RunError` if a failure could not be brought about.
  void finish(results::Measurement& measurement);

 private:
  struct Entry {
    plan::PlannedEvent event;
    std::unique_ptr<engine::Workload> workload;
    std::unique_ptr<engine::TimedRun> script;
    std::thread thread;
    results::Event outcome;
    std::vector<results::Blocking> deadlocks;
  };

  void carry_out(Entry& entry, TimePoint start);
  void run_script(Entry& entry);

  lab::Cluster* cluster_;
  Duration lag_;
  const Stop& stop_;
  Stop halt_;
  Stop::Callback pass_on_{stop_, [this] { halt_.request(); }};
  std::list<Entry> entries_;
};

}  // namespace pgconc::bench
