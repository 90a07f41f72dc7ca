#pragma once

#include <deque>

#include "../driver.hpp"
#include "pgconc/base/guarded.hpp"
#include "time_queue.hpp"

namespace pgconc::engine {

/// The clients that want a connection, now or later, first come, first served. Where clients share
/// a pool, all event loops serve one queue, so none waits while any loop has a connection free.
/// Each loop may call it from its own thread.
class ClientQueue {
 public:
  /// One loop's place at the queue. Only that loop may read it without the lock.
  struct Seat {
    std::size_t free_lanes = 0;
    std::function<void()> wake;
    TimePoint alarm = TimePoint::max();  ///< by when the loop is sure to look at the queue
  };

  /// It makes room for so many `clients` at once.
  ClientQueue(Driver& driver, std::size_t clients) : driver_(driver) {
    waiting_.reserve(clients);
    idle_.reserve(clients);
  }

  /// These two come before any loop runs.
  Seat& add_seat(std::size_t lanes, std::function<void()> wake);
  void admit(Client& client);

  /// The client that has been ready for longest, if the seat has a lane for it.
  Client* take(Seat& seat, TimePoint now);
  /// Frees the lane that `client` had.
  void give_back(Seat& seat, Client& client, bool wants_more);

  /// Before a loop waits: when it must look again. Just one loop is woken for each client.
  TimePoint set_alarm(Seat& seat);

  /// Every client is finished. All loops are woken when that happens.
  bool is_done() const { return unfinished_.load() == 0; }

 private:
  void enqueue(Client& client) REQUIRES_LOCK(mutex_);
  void give_out_arrivals(TimePoint now) REQUIRES_LOCK(mutex_);
  void finish(std::size_t clients) REQUIRES_LOCK(mutex_);

  Driver& driver_;
  Mutex mutex_;
  std::deque<Seat> seats_ GUARDED_BY(mutex_);
  TimeQueue<Client> waiting_ GUARDED_BY(mutex_);  ///< with a transaction, by when they want a lane
  TimeQueue<Client> idle_
      GUARDED_BY(mutex_);  ///< of an open loop, by when they can take an arrival
  /// Of the arrival that was taken last. The next is taken only then, so that a loop never holds
  /// arrivals that another could start sooner.
  TimePoint latest_due_ GUARDED_BY(mutex_);
  std::atomic<std::size_t> unfinished_{0};
};

}  // namespace pgconc::engine
