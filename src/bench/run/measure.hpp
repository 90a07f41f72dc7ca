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
