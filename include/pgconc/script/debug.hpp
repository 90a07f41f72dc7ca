#pragma once

namespace pgconc::script {

/// While one exists, debug() prints nothing on this thread. For plays that the user did not ask
/// for.
class MutedDebug {
 public:
  MutedDebug() { ++count; }
  MutedDebug(const MutedDebug&) = delete;
  MutedDebug& operator=(const MutedDebug&) = delete;
  ~MutedDebug() { --count; }

  static bool applies() { return count > 0; }

 private:
  static inline thread_local int count = 0;
};

}  // namespace pgconc::script
