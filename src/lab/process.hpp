#pragma once

#include <sys/types.h>

#include <functional>
#include <future>
#include <optional>
#include <string>
#include <thread>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/text.hpp"
#include "reach.hpp"

namespace pgconc::lab {

/// Whom the server runs as, when pgconc runs as root, which PostgreSQL refuses.
struct Account {
  uid_t user = 0;
  gid_t group = 0;
};

/// Nothing for an ordinary user, who runs the server as themselves.
std::optional<Account> server_account();

/// A child in a session of its own, so that Ctrl-C reaches pgconc alone. It gets `end_signal` when
/// this object is destroyed or the thread that started it ends, even by kill -9.
class Process {
 public:
  struct Launch {
    Strings arguments;  ///< the first is the program's path
    std::string folder;
    int output = -1;  ///< becomes its standard output and error
    std::optional<Account> account;
    int end_signal = 0;
    Strings environment;  ///< "NAME=value", over what this process has
    int input = -1;       ///< its standard input, in place of /dev/null
    int errors = -1;      ///< its standard error, in place of `output`
    Reach reach = Reach::anything;
    Duration patience = std::chrono::seconds(10);  ///< between `end_signal` and SIGKILL
  };

  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return pid_; }
  void signal(int number);

  /// For a server: freezes it, and kills all its children at one moment, as a failure would. It
  /// holds no data itself, and is left to remove its shared memory and socket as it quits.
  void kill_server();

  /// Does not wait. Nothing while it runs; then whether it succeeded.
  std::optional<bool> outcome();

 private:
  pid_t pid_;
  int end_signal_;
  Duration patience_;
  std::optional<bool> outcome_;
};

/// A thread that lasts as long as this object, so that the processes which it starts do too.
class Parent {
 public:
  /// Returns when `start` has run on that thread, and throws what it threw.
  explicit Parent(const std::function<void()>& start);
  Parent(const Parent&) = delete;
  Parent& operator=(const Parent&) = delete;
  ~Parent();

 private:
  std::promise<void> release_;
  std::thread thread_;
};

}  // namespace pgconc::lab
