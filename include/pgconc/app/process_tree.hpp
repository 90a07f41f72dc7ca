#pragma once

#include <sys/types.h>

#include <thread>

#include "pgconc/base/files.hpp"
#include "pgconc/base/guarded.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::app {

/// A shell command, with every process that comes from it. They all end with this object, or with
/// pgconc even after kill -9: a keeper adopts the orphans, and watches for that.
class ProcessTree {
 public:
  /// `variables` are "NAME=value". It gets none of libpq's but those. Throws `RunError`.
  ProcessTree(const std::string& command, const std::string& folder, const Strings& variables);
  ~ProcessTree();

  /// Does not wait. Nothing while the command runs; then its exit status, as a shell gives it.
  std::optional<int> status();
  /// Sends SIGTERM, and SIGKILL two seconds later. Only the destructor waits.
  void end();
  /// Of its standard output and error, as the end of a message that has a full stop before it.
  std::string last_lines();

 private:
  void read_output();

  Descriptor lifeline_;
  pid_t keeper_ = -1;
  std::optional<int> status_;
  Mutex mutex_;
  Descriptor output_;
  std::string tail_ GUARDED_BY(mutex_);
  std::thread reader_;
};

/// Cuts those lines off a message, and returns them. They may hold anything, so they are for the
/// terminal, and not for a report.
std::string take_last_lines(std::string& message);

}  // namespace pgconc::app
