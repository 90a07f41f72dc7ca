#pragma once

#include "pgconc/app/process_tree.hpp"
#include "pgconc/app/proxy.hpp"
#include "pgconc/base/stop.hpp"

namespace pgconc::app {

/// How to run a user's application.
struct Commands {
  std::string app;
  std::string traffic;  ///< empty if a person makes it
  std::string folder;   ///< in which both run
  std::string probe;    ///< a path whose GET makes the application connect; empty for /
};

class ConnectionGuard;

/// One instance of the application, behind a proxy of its own.
class Application {
 public:
  /// Starts it. The arguments after `commands` are as for `Proxy`. Throws `RunError`.
  Application(const Commands& commands, db::Session& database, Tap* tap = nullptr,
              std::size_t instance = 0);

  ~Application();

  /// Returns once it answers. Until then it gets only GETs of the probe's path. One that has not
  /// connected to the proxy by then can reach no other server until it has.
  /// Throws `RunError` or `Interrupted`.
  void await_ready(const Stop& stop);
  /// Throws `RunError` if it has tried a server that it may not.
  void check_servers();
  /// Likewise, and also if it has ended.
  void check();
  bool has_ended() { return processes_->status().has_value(); }
  /// Like `check`, and also if it has not connected. Call it after a request that is meant to
  /// write.
  void check_connected();
  /// Does not wait, so that several can end at once.
  void end() {
    if (processes_) processes_->end();
  }

  /// As `ProcessTree` gives them.
  std::string last_lines() { return processes_ ? processes_->last_lines() : ""; }
  const Address& address() const { return address_; }
  const Proxy& proxy() const { return proxy_; }

 private:
  void await_answer(const Stop& stop);

  std::string probe_;
  Address address_;
  Proxy proxy_;
  std::unique_ptr<ConnectionGuard> guard_;
  std::optional<ProcessTree> processes_;
};

/// Starts one copy of the traffic. Should it seed the database, it reaches the one behind `proxy`.
std::unique_ptr<ProcessTree> start_traffic(const Commands& commands, const std::string& url,
                                           std::int64_t client_id, const Proxy& proxy);

}  // namespace pgconc::app
