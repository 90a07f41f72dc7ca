#pragma once

#include "pgconc/base/collect.hpp"
#include "pgconc/results/results.hpp"

/// What both findings and reports read off the results.
namespace pgconc::analysis {

using results::Cell;
using Cells = std::vector<const Cell*>;

/// Zero for an empty whole.
double fraction(std::int64_t part, std::int64_t whole);

/// A figure of something that may not have been measured.
template <typename Whole>
std::optional<double> figure_of(const std::optional<Whole>& whole, double Whole::*member) {
  return whole ? std::optional((*whole).*member) : std::nullopt;
}

std::optional<double> mean_tps(const Cell& cell);
std::optional<double> p99_ms(const Cell& cell);
/// With no commit, all the retries.
double retries_per_commit(const Cell& cell);

/// A setting of the server as it was for the cell, or else `fallback`, PostgreSQL's default.
std::string setting_in(const results::Results& results, const Cell& cell, const std::string& name,
                       const std::string& fallback);

/// The sum over the cell's runs.
double total_elapsed_ms(const Cell& cell);
/// The same, warm-up and drain included.
results::Counters overall_counters(const Cell& cell);

/// Of the WAL, warm-up included. Nothing where the server does not count them.
std::optional<double> flushes_a_second(const Cell& cell);
std::optional<double> commits_a_flush(const Cell& cell);

/// A length that the results hold in milliseconds, as an option takes it: "30s".
std::string duration_text(double milliseconds);

}  // namespace pgconc::analysis
