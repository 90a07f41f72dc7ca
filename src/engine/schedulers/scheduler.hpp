#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <deque>
#include <memory>

#include "../driver.hpp"

namespace pgconc::engine {

/// What a scheduler is given. All of it outlives the scheduler.
struct SchedulerContext {
  const plan::Load& load;
  Control& control;
  Driver& driver;
  PreparedTransactions& prepared;
  std::vector<Lane>& lanes;  ///< without recorders and waiters, which the scheduler provides
  Recorders& recorders;
};

/// Gives clients their turns on lanes, on `load.threads` workers that report to the `Control`.
/// Constructing one starts the workers and holds them; destroying it joins them.
class Scheduler {
 public:
  virtual ~Scheduler() = default;
  /// Releases the workers. The window is set by then.
  virtual void launch() = 0;
  /// Makes the workers notice an abort.
  virtual void wake() {}
  /// As `results::Run::io` has it. Ask once the workers are ready.
  virtual std::string_view waits_by() const = 0;
};

/// `Waiter::receive_now`, from the socket itself.
inline std::ptrdiff_t receive_from(int socket, char* buffer, std::size_t room) {
  const ssize_t received = recv(socket, buffer, room, MSG_DONTWAIT);
  return received < 0 ? -errno : received;
}

/// Both throw `RunError` if the workers cannot be started.
std::unique_ptr<Scheduler> make_thread_scheduler(const SchedulerContext& context);
std::unique_ptr<Scheduler> make_event_scheduler(const SchedulerContext& context);

}  // namespace pgconc::engine
