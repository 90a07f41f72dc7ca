#pragma once

#include "keys.hpp"
#include "pgconc/results/exploration.hpp"

/// The keys of an exploration. schema.hpp has the rules.
namespace pgconc::results {

PGCONC_PLAIN(ExploredStep, connection, file, line, sql, shown, values, returned, blocked_by,
             resumed_after, sqlstate, error, matters)
PGCONC_PLAIN(Departure, order, step, table, found, expected)
PGCONC_PLAIN(CounterExample, name, scripts, preambles, steps, departures, failed_check,
             has_placeholders, at_fault, start, findings)
PGCONC_PLAIN(Fix, script, file, diff, text)
PGCONC_PLAIN(Choice, name, isolation, levels, fixes, schedules, transactions, deadlock, error)
PGCONC_PLAIN(Untested, script, reason, accepted)
PGCONC_PLAIN(Remedy, kind, summary, fixes, schedules)
PGCONC_PLAIN(Reaction, isolation, retries, status)
PGCONC_PLAIN(RaceFinding, id, harm, summary, scripts, tables, levels, gone_at, source, remedies,
             may_not_repeat, accepted, new_scripts, reactions)

template <typename Io>
void keys(Io& io, ExploredLevel& object) {
  io.required("isolation", object.isolation);
  io.derived("verdict", object.verdict());
  io.derived("deadlock", !object.deadlocks.empty());
  PGCONC_KEYS(schedules, transactions, aborts, counter_examples, deadlocks, errors);
}

template <typename Io>
void keys(Io& io, Exploration& object) {
  PGCONC_KEYS(task, scripts, requests, levels, findings, untested, lowest, lacks_transaction,
              choices, command, covered, ended, error, plays, pairs, pairs_played, elapsed_ms,
              dismissed, ignored_columns, never_committed, notes, setup, has_whole_setup,
              hides_values, accepted_not_found);
  // A file that has no list of gaps tells of them in other keys.
  if (object.untested.empty()) {
    for (const std::string& script : object.never_committed)
      object.untested.push_back({script, "it never committed"});
    if (object.covered == 0) object.untested.push_back({object.task, "the search ended too early"});
  }
  for (ExploredLevel& level : object.levels) level.has_gaps = !object.untested.empty();
  object.add_missing_findings();
}

}  // namespace pgconc::results
