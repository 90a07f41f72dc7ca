#pragma once

#include "../../model/table_builder.hpp"

namespace pgconc::report {

/// One event of a cell, in each of its runs.
struct Occurrences {
  const Cell* cell;
  std::vector<results::Event> events;

  std::string name() const;
  bool is_failure() const { return plan::PlannedEvent{{}, events.front().what}.is_failure(); }
  /// That of the run in which it blocked the load for longest.
  const results::Event& worst() const;
};

/// For how long the event's worst lock blocked a script; zero if none was in the way.
double blocking_ms(const results::Event& event);

/// What a script's event did to the load, and how to do better. Empty for a failed one that did
/// nothing.
std::string verdict_on(const results::Event& event);

/// With `is_brief`, only those that matter most.
Table statements_table(const results::Event& event, std::string title, bool is_brief);

}  // namespace pgconc::report
