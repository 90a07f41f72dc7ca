#pragma once

#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads {

/// A client's variables before its first command: `variables`, and pgbench's automatic ones where
/// -D did not replace them.
std::vector<script::Variable> initial_variables(const script::Symbols& symbols,
                                                const Variables& variables, std::uint64_t seed);

/// `defined` and every name that pgconc itself gives a value.
std::set<std::string> with_automatic_names(std::set<std::string> defined);

/// What checks may read besides.
Variables counter_variables(const results::Counters& counters);

}  // namespace pgconc::workloads
