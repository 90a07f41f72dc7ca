#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "pgconc/base/text.hpp"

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
  };

  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return pid_; }
  void signal(int number);

  /// Does not wait. Nothing while it runs; then whether it succeeded.
  std::optional<bool> outcome();

 private:
  pid_t pid_;
  int end_signal_;
  std::optional<bool> outcome_;
};

}  // namespace pgconc::lab
