#pragma once

#include "pgconc/app/application.hpp"
#include "pgconc/bench/load_processes.hpp"

namespace pgconc::bench {

/// Copies of the traffic, against an application that is started anew for each run. `folder` is
/// that of its recording. Throws `UsageError`.
std::unique_ptr<LoadProcesses> make_application_load(const app::Commands& commands,
                                                     const std::string& folder);

}  // namespace pgconc::bench
