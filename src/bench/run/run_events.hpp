#pragma once

#include <list>
#include <thread>

#include "event_player.hpp"
#include "load_share.hpp"
#include "pgconc/bench/bench.hpp"
#include "stalls.hpp"

namespace pgconc::bench {

/// Carries out the events of one run, each on a thread of its own, and measures what they do to
/// each script.
class RunEvents {
 public:
  /// Connects for each script. `load` is this process's share of the load, and must outlast
  /// `halt`. Throws `RunError` or `Interrupted`.
  RunEvents(const Job& job, const plan::Conditions& conditions, EventSetting setting,
            LoadShare& load, lab::Cluster* cluster, const Stop& stop);
  ~RunEvents() { halt(); }

  /// Has the load go on until the scripts have ended and it has recovered, and observes it.
  void steer(engine::RunOptions& hooks);

  /// `start` is the end of the warm-up.
  void launch(TimePoint start);

  /// Waits for every event to end.
  void await_end();
  /// The same, but cancels any script.
  void halt();

  /// After either. Throws `RunError` if a failure could not be brought about.
  void finish(results::Measurement& measurement);

 private:
  struct Entry {
    plan::PlannedEvent event;
    std::optional<EventPlayer> script;
    std::thread thread;
    EventSpan span;
    results::Event outcome;
  };

  void carry_out(Entry& entry);
  bool lets_load_end(const engine::RunOptions::SeriesSoFar& series) const;

  EventSetting setting_;
  bool is_whole_load_;  ///< no other rank has a share
  lab::Cluster* cluster_;
  Duration lag_;
  const Stop& stop_;
  Stop halt_;
  Stop::Callback pass_on_{stop_, [this] { halt_.request(); }};
  TimePoint start_;
  std::list<Entry> entries_;
  std::optional<Stalls> stalls_;
};

}  // namespace pgconc::bench
