#pragma once

#include "pgconc/report/document.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::report {

/// A counter-example, once for all the levels at which it has the same steps.
struct ShownExample {
  const results::CounterExample* example;
  Strings levels;
  std::string title;
};

/// Anomalies, then errors, then deadlocks.
std::vector<ShownExample> distinct_examples(const results::Exploration& exploration);

/// "lost update", or "anomaly" for one without a name.
std::string name_of(const results::CounterExample& example);

/// Null if there is none, as in a file that was edited.
const results::ExploredStep* step_numbered(const results::CounterExample& example,
                                           std::int64_t number);

/// A column for each connection. With a `width`, statements are broken into rows that fit it.
Table steps_table(const ShownExample& shown, std::optional<std::size_t> width);

/// Sentences on what is wrong with the outcome.
Strings explanation_of(const results::CounterExample& example);

/// "a", "a and b", "a, b and c".
std::string in_a_list(Strings items);

}  // namespace pgconc::report
