#pragma once

#include <thread>

#include "pgconc/app/proxy.hpp"

namespace pgconc::app {

/// Keeps processes from reaching another database until they have connected to the proxy. Till then
/// it refuses every other port but that of DNS, and every socket of PostgreSQL's. The kernel asks
/// it about each connect(), through seccomp.
class ConnectionGuard {
 public:
  /// It applies to the processes that `start` creates. Throws `RunError` if the kernel refuses.
  ConnectionGuard(const Proxy& proxy, const std::function<void()>& start);
  ~ConnectionGuard();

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
  std::thread thread_;
};

}  // namespace pgconc::app
