#pragma once

#include <thread>

#include "pgconc/app/proxy.hpp"

namespace pgconc::app {

/// Keeps an application from the user's own database. It always refuses PostgreSQL's sockets and
/// usual ports. The kernel asks it about each connect(), through seccomp.
class ConnectionGuard {
 public:
  /// It applies to the processes that `start` creates, unless the kernel refuses.
  ConnectionGuard(const Proxy& proxy, const std::function<void()>& start);
  ~ConnectionGuard();

  /// From now on it refuses every other server too, until the proxy has a connection. Returns why
  /// that would come too late, if so.
  std::optional<std::string> tighten();
  /// The latest address, if there was one.
  std::optional<std::string> refused();

 private:
  void answer_all();
  bool allows(pid_t process, std::uint64_t address, std::uint64_t size);

  const Proxy& proxy_;
  Descriptor listener_;
  std::atomic<bool> is_ending_ = false;
  Mutex mutex_;
  std::optional<std::string> refused_ GUARDED_BY(mutex_);
  std::optional<std::string> allowed_ GUARDED_BY(mutex_);
  bool is_tight_ GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace pgconc::app
