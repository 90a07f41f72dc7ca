#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "pgconc/base/guarded.hpp"
#include "pgconc/pq/backend.hpp"
#include "pgconc/pq/connect.hpp"
#include "pgconc/pq/server.hpp"

namespace pgconc::pq {

/// A connection as other threads see it: they may ask whether its holder waits for the server, and
/// end that wait. It is aligned so that two never share a cache line.
class alignas(64) WatchedSocket {
 public:
  /// What a wait is for: any bytes at all, a call's whole answer, or one that should come at once.
  enum class Kind : std::uint8_t { bytes, answer, prompt };

  /// Covers a blocking call. A request on `stop` cancels the statement, and breaks the connection
  /// if the server does not act on that.
  class Wait {
   public:
    /// A `prompt` statement has no reason to take long, so the `Watchdog` asks no questions.
    /// Throws `Interrupted`.
    Wait(WatchedSocket& line, const Stop& stop, bool prompt = false);
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();

   private:
    WatchedSocket& line_;
    std::thread canceller_;
    std::optional<Stop::Callback> on_stop_;
  };

  /// Why, and since when, the server was taken to be silent.
  struct Silence {
    std::string cause;
    TimePoint since;
  };

  /// For the holder. `cancel` may block, and may be called after the connection is closed.
  void open(int socket, const std::string& host, const std::string& port,
            std::function<void()> cancel);
  void open(pg_conn* connection);
  /// For a socket that is still connecting to the same server.
  void replace(int socket);
  void identify(const Backend& backend);
  /// For a call that has failed, while libpq still has the socket. If sending failed and the server
  /// left a last notice, libpq reports an error and goes on calling the connection good.
  bool is_hung_up() const;
  void begin_wait() { wait_.store(++waits_, std::memory_order_relaxed); }
  void end_wait() { wait_.store(0, std::memory_order_relaxed); }

  /// The number of the wait in progress, or 0. Any thread may call this and what follows.
  std::uint64_t wait() const { return wait_.load(std::memory_order_relaxed); }
  Kind kind() const { return kind_; }
  Backend backend() const;
  Server server() const;
  /// Each that it has been identified on, the earliest first.
  std::vector<Server> servers() const;
  std::optional<Silence> silence() const;

  /// Sends a cancel request when called, which takes as long as the server does.
  std::function<void()> cancel_request() const;
  /// Sends one, and returns by `deadline`.
  void cancel(TimePoint deadline) const;

  /// Breaks the connection if its holder is waiting, which wakes the holder.
  void sever(Silence silence);

 private:
  void interrupt(Duration patience);

  std::atomic<std::uint64_t> wait_{0};
  std::uint64_t waits_ = 0;
  std::atomic<Kind> kind_{Kind::bytes};

  mutable Mutex mutex_;
  int socket_ GUARDED_BY(mutex_) = -1;
  std::function<void()> cancel_ GUARDED_BY(mutex_);
  Backend backend_ GUARDED_BY(mutex_);
  Server server_ GUARDED_BY(mutex_);
  std::vector<Server> servers_ GUARDED_BY(mutex_);
  std::optional<Silence> silence_ GUARDED_BY(mutex_);
};

/// Asks the server to cancel the statement on each line that awaits an answer. It returns by
/// `deadline` even if the server does not answer.
void cancel_statements(const std::vector<WatchedSocket*>& lines, TimePoint deadline);

/// Those that any of `lines` has been on: each once, and again after a restart.
std::vector<Server> servers_of(const std::vector<WatchedSocket*>& lines);

/// Severs the lines on which the server has stopped answering. A long wait alone proves nothing,
/// as it may be for a lock, so after `patience_of` it asks that server on a new connection.
class Watchdog {
 public:
  /// The lines must outlive it. Throws `RunError` if its thread cannot start.
  Watchdog(Keywords keywords, const std::vector<WatchedSocket*>& lines);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

 private:
  struct Watched {
    WatchedSocket* line = nullptr;
    std::uint64_t wait = 0;
    TimePoint since;
    TimePoint doubted_from;
  };

  void look();
  void inquire(const Keywords& server, const std::vector<Watched*>& overdue);
  void sever(const Watched& watched) const;

  Keywords keywords_;
  Duration patience_;
  std::vector<Watched> watched_;
  Stop halt_;
  std::thread thread_;
};

}  // namespace pgconc::pq
