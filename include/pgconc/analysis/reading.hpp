#pragma once

#include <string>

#include "pgconc/results/results.hpp"

/// What both findings and reports read off the results.
namespace pgconc::analysis {

/// A setting of the server as it was for the cell, or else `fallback`, PostgreSQL's default.
std::string setting_in(const results::Results& results, const results::Cell& cell,
                       const std::string& name, const std::string& fallback);

/// The sum over the cell's runs.
double total_elapsed_ms(const results::Cell& cell);
/// The same, warm-up and drain included.
results::Counters overall_counters(const results::Cell& cell);

/// Of the WAL, warm-up included. Nothing where the server does not count them.
std::optional<double> flushes_a_second(const results::Cell& cell);
std::optional<double> commits_a_flush(const results::Cell& cell);

/// A length that the results hold in milliseconds, as an option takes it: "30s".
std::string duration_text(double milliseconds);

}  // namespace pgconc::analysis
