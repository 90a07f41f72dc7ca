#pragma once

#include "pgconc/observe/observe.hpp"
#include "tables.hpp"

namespace pgconc::bench {

/// What every run of a job shares.
struct Context {
  const Job& job;
  Site& site;
  Tables& tables;
  observe::Observer& observer;
  const Stop& stop;
};

/// One run of one cell: set up, run, check. Cells get the same inputs in the same `round`.
/// Throws `RunError` if there is no measurement to trust, and `Interrupted`.
results::Measurement measure(const Context& context, const plan::Cell& cell, std::int64_t round);

}  // namespace pgconc::bench
