#pragma once

#include "../../model/table_builder.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::report {

inline constexpr std::size_t narrowest_terminal = 80;

/// A counter-example, once for all the levels at which it has the same steps.
struct ShownExample {
  const results::CounterExample* example;
  Strings levels;
  std::string title;
};

/// Anomalies, then errors, then deadlocks.
std::vector<ShownExample> distinct_examples(const results::Exploration& exploration);

/// That of the lowest level. An edited file may have none.
std::optional<ShownExample> first_example(const results::Exploration& exploration,
                                          const results::RaceFinding& finding);

/// "lost update", or "anomaly" for one without a name.
std::string name_of(const results::CounterExample& example);

/// Null if there is none, as in a file that was edited.
const results::ExploredStep* step_numbered(const results::CounterExample& example,
                                           std::int64_t number);

enum class StepLayout {
  whole,   ///< a row for each statement
  narrow,  ///< broken into rows that fit the narrowest terminal
  brief,   ///< the same, without files, lines, and the news that one row was written
};

/// A column for each connection. Each run of steps that do not matter is folded into one row.
Table steps_table(const ShownExample& shown, StepLayout layout);

/// Sentences on what is wrong with the outcome.
Strings explanation_of(const results::CounterExample& example);

}  // namespace pgconc::report
