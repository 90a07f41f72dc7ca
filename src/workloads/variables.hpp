#pragma once

#include "pgconc/script/evaluator.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads {

/// A client's variables before its first command: `variables`, and pgbench's automatic ones where
/// -D did not replace them.
std::vector<script::Variable> initial_variables(const script::Symbols& symbols,
                                                const Variables& variables, std::uint64_t seed);

/// Goes through a script off the clock. It assigns and jumps, and gives `perform` the place of each
/// other command. Throws `RunError`, which begins with the location.
void play_once(const script::Script& script, const script::Symbols& symbols,
               const Variables& variables, std::uint64_t seed,
               const std::function<void(std::size_t, const script::Scope&)>& perform);

/// `defined` and every name that pgconc itself gives a value.
std::set<std::string> with_automatic_names(std::set<std::string> defined);

/// What checks may read besides.
Variables counter_variables(const results::Counters& counters);

}  // namespace pgconc::workloads
