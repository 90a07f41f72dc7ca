#pragma once

#include "play.hpp"

namespace pgconc::explore {

/// One operation in a play. It is paused, blocked by another, or has ended.
class Participant {
 public:
  virtual ~Participant() = default;

  virtual bool is_paused() const = 0;
  /// Runs until it pauses again, is blocked or ends. So does any other that it unblocks.
  virtual void run_to_pause() = 0;
  /// Makes a move, and waits only for that long. The next `run_to_pause` of any sees it end.
  virtual void set_off(Duration /*head_start*/) { run_to_pause(); }
};

/// Moves the participants as the schedule says, and notes the moves in `play`. Whenever none is
/// paused it calls `unblock`, and returns if that gives false.
void follow(const Schedule& schedule, const std::vector<Participant*>& participants, Play& play,
            const std::function<bool()>& unblock);

}  // namespace pgconc::explore
