#pragma once

#include <cstdio>
#include <future>
#include <optional>

#include "pgconc/app/sockets.hpp"

namespace pgconc::app {

/// One that is not meant to change anything. The first word of a route will do.
inline bool is_safe_method(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "query";
}

/// A whole request. Its body waits in a file, however it came.
struct HttpRequest {
  /// Writes it as the application gets it. False if that fails.
  bool write_to(int descriptor) const;

  std::string method;
  std::string action;  ///< that, or a GraphQL operation, as "mutation AddItem"
  std::string target;
  std::string head;
  std::shared_ptr<std::FILE> body;  ///< null for none
};

struct HttpAnswer {
  int status = 0;  ///< 0 if there was none; see also `results::graphql_error`
  std::string location;
  bool is_stream = false;  ///< a WebSocket, or an event stream
};

/// Stands on 127.0.0.1 for an application, and passes each request on over a new connection.
class Front {
 public:
  /// Sends the request on, and gives the client the answer. For a stream it returns after the
  /// header, and the rest passes later.
  using Forward = std::function<HttpAnswer()>;
  /// It runs on the thread of the client's connection. Unless it forwards, that is closed.
  using Handler = std::function<void(const HttpRequest&, const Forward&)>;

  /// Throws `RunError`.
  Front(const Address& application, Handler handler);

  /// "http://127.0.0.1:40123"
  std::string url() const;
  const Address& address() const { return acceptor_.address(); }

 private:
  void serve(Passage& passage) const;

  Address application_;
  Handler handler_;
  Acceptor acceptor_;
};

/// One request on its way, on a thread of its own. The body of the answer is dropped.
class HttpCall {
 public:
  /// `write` gets the socket. `done` is called once `answer` has one.
  HttpCall(const Address& application, std::function<bool(int)> write, std::function<void()> done);
  ~HttpCall() { passage_.cut(); }

  /// Does not wait.
  std::optional<HttpAnswer> answer();

 private:
  Passage passage_;
  Mutex mutex_;
  std::optional<HttpAnswer> answer_ GUARDED_BY(mutex_);
  std::future<void> thread_;
};

/// Copies a whole file, from its start. False if that fails.
bool copy_file(int from, int to);

}  // namespace pgconc::app
