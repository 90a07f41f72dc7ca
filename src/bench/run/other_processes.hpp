#pragma once

#include <set>

#include "pgconc/observe/machine.hpp"
#include "pgconc/results/run.hpp"

namespace pgconc::bench {

/// Measures the CPU time that neither pgconc nor the server takes.
class OtherProcesses {
 public:
  /// `backend` is a process of a server on this machine. If the system shows no such PostgreSQL, as
  /// for one in a container, its work cannot be told from that of others, and nothing is measured.
  void start(int backend);
  void finish(results::Run& run);

 private:
  /// Its `busy` are those of the others.
  observe::Ticks read();
  std::int64_t own_ticks();

  std::int64_t postmaster_ = 0;
  observe::Ticks first_;
  std::set<std::int64_t> strangers_;  ///< processes that need not be looked at again
};

}  // namespace pgconc::bench
