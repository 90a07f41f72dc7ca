#pragma once

#include "pgconc/bench/load_processes.hpp"
#include "request.hpp"

namespace pgconc::cli {

/// Null unless the request names an application. Otherwise it gives `request` the defaults of such
/// a benchmark, and the processes that it returns. Throws `UsageError`.
std::unique_ptr<bench::LoadProcesses> choose_application_load(Request& request);

}  // namespace pgconc::cli
