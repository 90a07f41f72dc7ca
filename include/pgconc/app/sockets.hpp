#pragma once

#include <functional>
#include <list>
#include <thread>

#include "pgconc/base/guarded.hpp"
#include "pgconc/base/sockets.hpp"

/// Sockets that block, with a thread for each.
namespace pgconc::app {

/// What has come. Empty at the end of the stream, and after an error.
std::string_view receive(int socket, std::string& buffer);
/// False if the other end has gone.
bool send_all(int socket, std::string_view bytes);

/// A client's socket and a server's, either of which may be missing.
class Passage {
 public:
  explicit Passage(Descriptor client = {}) : client_(std::move(client)) {}

  int client() const { return client_.get(); }
  /// Closes any earlier socket to a server. Negative if it is refused, or after `cut`.
  int connect(const Address& server);
  /// Ends every wait on both sockets. Any thread may call it.
  void cut();

 private:
  Descriptor client_;
  Mutex mutex_;
  Descriptor server_ GUARDED_BY(mutex_);
  bool is_cut_ GUARDED_BY(mutex_) = false;
};

/// Listens on 127.0.0.1, and serves each connection on a thread of its own. An exception from
/// `serve` closes that connection alone.
class Acceptor {
 public:
  /// Throws `RunError`.
  explicit Acceptor(std::function<void(Passage&)> serve);
  /// Cuts every connection, and waits for their threads.
  ~Acceptor();

  const Address& address() const { return address_; }

 private:
  struct Served;
  void accept_all();

  std::function<void(Passage&)> serve_;
  Descriptor listener_;
  Address address_;
  std::list<Served> served_;  ///< only `thread_` uses it
  std::thread thread_;
};

}  // namespace pgconc::app
