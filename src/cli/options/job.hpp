#pragma once

#include "pgconc/bench/bench.hpp"
#include "settings.hpp"

namespace pgconc::cli {

/// Reads and checks everything that a benchmark needs, without a server. Throws `UsageError`.
bench::Job make_job(const Request& request, const std::vector<site::ServerOptions>& servers);

/// `--duration`, `--progress` and `--sample-interval`, if given. These throw `UsageError`.
std::optional<Duration> read_progress_interval(const Settings& settings);
/// As in pgbench, a bare number is in seconds.
Duration parse_seconds(const std::string& text);
std::optional<Duration> read_duration(const Settings& settings);
std::optional<Duration> read_sample_interval(const Settings& settings);

}  // namespace pgconc::cli
