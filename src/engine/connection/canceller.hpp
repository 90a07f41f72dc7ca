#pragma once

#include <vector>

#include "pgconc/pq/watched_socket.hpp"

namespace pgconc::engine {

/// Asks the server to cancel the statement on each line that awaits an answer. It returns by
/// `deadline` even if the server does not answer.
void cancel_statements(const std::vector<pq::WatchedSocket*>& lines, TimePoint deadline);

}  // namespace pgconc::engine
