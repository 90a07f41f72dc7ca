#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::report {

/// The counter-examples of the explorations, as input for PostgreSQL's isolationtester. Throws
/// `UsageError` if there are several tasks, since a spec has one set-up.
std::string write_spec(const results::Results& results);

}  // namespace pgconc::report
