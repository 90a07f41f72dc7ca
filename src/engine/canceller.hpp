#pragma once

#include <memory>
#include <vector>

#include "pgconc/engine/connection.hpp"

struct pg_cancel;

namespace pgconc::engine {

/// Ends statements in flight, from another thread than the ones that use the connections.
/// Construct it before they start.
class Canceller {
 public:
  explicit Canceller(const std::vector<std::unique_ptr<Connection>>& connections);

  /// Asks the server to cancel the statement of each connection that awaits an answer. It returns
  /// by `deadline` even if the server does not answer.
  void cancel(TimePoint deadline);

  /// Breaks every connection that awaits an answer, which wakes whoever waits on it.
  void sever();

 private:
  struct Link {
    const Connection* connection;
    int socket;
    std::shared_ptr<pg_cancel> request;
  };
  std::vector<Link> links_;
};

}  // namespace pgconc::engine
