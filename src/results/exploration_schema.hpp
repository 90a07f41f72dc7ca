#pragma once

#include "keys.hpp"
#include "pgconc/results/exploration.hpp"

/// The keys of an exploration. schema.hpp has the rules.
namespace pgconc::results {

PGCONC_PLAIN(ExploredStep, connection, file, line, sql, shown, values, returned, blocked_by,
             resumed_after, sqlstate, error)
PGCONC_PLAIN(Departure, order, step, table, found, expected)
PGCONC_PLAIN(CounterExample, name, scripts, preambles, steps, departures, failed_check, at_fault)
PGCONC_PLAIN(Fix, script, file, diff, text)
PGCONC_PLAIN(Choice, name, isolation, levels, fixes, schedules, transactions, deadlock, error)
PGCONC_PLAIN(Exploration, task, levels, lowest, lacks_transaction, choices, command, covered, ended,
             plays, elapsed_ms, dismissed, ignored_columns, never_committed, notes, setup,
             has_whole_setup)

template <typename Io>
void keys(Io& io, ExploredLevel& object) {
  io.required("isolation", object.isolation);
  io.derived("verdict", std::string(object.counter_examples.empty() ? "none_found" : "anomaly"));
  io.derived("deadlock", !object.deadlocks.empty());
  PGCONC_KEYS(schedules, transactions, aborts, counter_examples, deadlocks, errors);
}

}  // namespace pgconc::results
