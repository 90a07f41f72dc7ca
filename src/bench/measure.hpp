#pragma once

#include "venue.hpp"

namespace pgconc::bench {

/// What a run works with.
struct Context {
  const Job& job;
  Venue& venue;
  const Stop& stop;
  Strings& notes;
};

struct Measured {
  results::Measurement measurement;
  results::Settings settings;  ///< those of `--set`, as the server showed them
};

/// The next run of a cell: set up, run, check. Every cell's first run has the same inputs, and so
/// on. Throws `RunError` if there is no measurement to trust, and `Interrupted`.
Measured measure(const Context& context, const plan::Cell& cell, const results::Cell& so_far);

}  // namespace pgconc::bench
