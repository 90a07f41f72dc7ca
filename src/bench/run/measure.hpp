#pragma once

#include "../server/prepared_server.hpp"

namespace pgconc::bench {

/// What a run works with.
struct Context {
  const Job& job;
  PreparedServer& prepared;
  const Stop& stop;
  Listener& listener;
  Strings& notes;
};

/// The sampler reads the trails of the run's connections, so it must halt before they go.
struct SamplerGuard {
  observe::Observer& observer;

  ~SamplerGuard() { observer.halt(); }
};

/// A run whose connections are not pgconc's, once its tables are ready.
struct ForeignRun {
  const Context& context;
  const plan::PlannedCell& cell;
  bool is_first = false;        ///< of its cell
  results::Settings settings;   ///< that those connections are to have, with the level
  results::Settings in_effect;  ///< all of the cell's, as the server shows them
  Duration commit_delay{};
  std::function<void(const observe::Period&)> launch;  ///< starts the sampling
};

struct Measured {
  results::Measurement measurement;
  results::Settings settings;  ///< those of `--set`, as the server showed them
  db::Target target;           ///< of the load, with the cell's settings
};

/// The next run of one of the job's cells: set up, run, check.
/// Throws `RunError` if there is no measurement to trust, and `Interrupted`.
Measured measure(const Context& context, const plan::PlannedCell& cell,
                 const results::Cell& so_far);

}  // namespace pgconc::bench
