#pragma once

#include "pgconc/app/application.hpp"
#include "pgconc/bench/load_processes.hpp"
#include "pgconc/site/server_under_test.hpp"
#include "request.hpp"

/// The options about a user's running application.
namespace pgconc::cli {

/// As they are given. Throws `UsageError`.
app::Commands read_commands(const OptionValues& settings);

/// Says what running the application does. Commands from a config file need a yes, unless this
/// user's own `record` wrote them there. Throws `UsageError` without one.
void confirm_commands(const OptionValues& settings, const app::Commands& commands);
/// From now on they need no yes in a config file of that folder. Throws `RunError`.
void trust_commands(const app::Commands& commands, const std::string& folder);

/// That of the config file. Throws `UsageError` if there is none.
std::string recording_folder(const OptionValues& settings);

/// A throwaway cluster with a private copy. Throws `UsageError` if the options name a server.
site::ServerOptions cluster_for_application(const Request& request);

/// Null unless the request names an application. Otherwise it gives `request` the defaults of such
/// a benchmark, and the processes that it returns. Throws `UsageError`.
std::unique_ptr<bench::LoadProcesses> choose_application_load(Request& request);

}  // namespace pgconc::cli
