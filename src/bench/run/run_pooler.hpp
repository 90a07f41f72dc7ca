#pragma once

#include <future>

#include "load_share.hpp"
#include "pgconc/lab/pooler.hpp"
#include "pgconc/site/server_under_test.hpp"

namespace pgconc::bench {

/// The PgBouncer that a cell asks for, for one run. So no run inherits a backend from another.
class RunPooler {
 public:
  /// Takes those of `settings` that it can give its backends once, so that no transaction has to
  /// carry them. Throws `RunError` or `Interrupted`.
  RunPooler(site::ServerUnderTest& server, const plan::PlannedCell& cell,
            results::Settings& settings, const Stop& stop);
  ~RunPooler() { halt_.request(); }

  const db::Target& target() const { return pooler_.target(); }
  const db::Route& route();

  /// Before the clock starts. Returns its backends. Throws `RunError` for a statement that would
  /// change one for its other clients.
  const std::vector<int>& admit(const std::vector<engine::WorkloadStatement>& statements);
  void launch(const engine::Window& window);

  /// Records the time in the queue, and the server in place of the pooler.
  void finish(engine::RunResult& result);

 private:
  pq::Server server_;
  std::int64_t batch_size_;
  const Stop& stop_;
  lab::Pooler pooler_;
  std::optional<db::Route> route_;
  Duration waited_before_{};
  Stop halt_;
  std::future<void> warm_up_;
};

}  // namespace pgconc::bench
