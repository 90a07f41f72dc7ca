#pragma once

#include "pgconc/site/server_under_test.hpp"

namespace pgconc::bench {

/// Calls `work` with a stop that also comes when the server's throwaway server is down for good.
/// It then throws `RunError` with the cause from the server's log. The
/// cause of a crash that the server survives goes into `notes`.
void watch_cluster(site::ServerUnderTest& server, const Stop& stop, Strings& notes,
                   const std::function<void(const Stop&)>& work);

}  // namespace pgconc::bench
