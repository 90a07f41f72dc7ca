#pragma once

#include "pgconc/bench/bench.hpp"
#include "request.hpp"

namespace pgconc::cli {

/// Whether --load or --copy-from asks for a private copy.
bool wants_private_copy(const OptionValues& settings);

/// As `choose_servers`, with the data of --load or --copy-from for each. Reads none of that data
/// yet.
std::vector<site::ServerOptions> choose_servers_with_data(const Request& request,
                                                          bool ignores_environment = false);

/// Each run of a private copy is both the first and the last on its tables.
void fit_to_private_copy(workloads::TaskSource& task);

/// Has the server's copy tell `listener`, which must outlive the server, how its load goes.
void follow_load(site::ServerOptions& server, bench::Listener& listener, Strings& notes);

/// The options that would choose the same server and data again, without passwords.
Strings server_arguments(const Request& request);

/// As a config file in `folder` must name it. Nothing for what cannot be read again, as a pipe.
std::optional<std::string> dump_from(const std::string& folder, const Option& option,
                                     const OptionValues& settings);

}  // namespace pgconc::cli
