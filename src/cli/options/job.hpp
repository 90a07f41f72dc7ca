#pragma once

#include "pgconc/bench/bench.hpp"
#include "request.hpp"

/// None of these needs a server. All throw `UsageError`.
namespace pgconc::cli {

using Axes = std::map<std::string, std::vector<plan::AxisValue>>;

/// Reads and checks everything that a benchmark needs.
bench::Job make_job(const Request& request, const std::vector<site::ServerOptions>& servers);

/// The scripts, set-up and levels that explore is to work on, with so many connections.
bench::Job make_explore_job(const Request& request, std::int64_t connections);

/// --log and the options that go with it.
std::optional<bench::TransactionLogOptions> read_log(const OptionValues& settings);

}  // namespace pgconc::cli
