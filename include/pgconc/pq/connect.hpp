#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "pgconc/base/stop.hpp"

struct pg_conn;
struct pg_result;

/// What all connections share, timed or not: no wait for a server lasts for ever.
namespace pgconc::pq {

using Keywords = std::vector<std::pair<std::string, std::string>>;

/// libpq gives a null pointer for a text that is absent.
inline const char* or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

/// How long a server may take to show a sign of life: libpq's `connect_timeout`.
Duration patience_of(const Keywords& keywords);

/// How long pgconc tries to connect again. It has to cover a recovery from a crash.
Duration reconnection_bound(const Keywords& keywords);
/// Sets that for the whole process. With none, it is three times the patience.
void set_reconnection_bound(std::optional<Duration> bound);
inline constexpr Duration reconnection_interval = std::chrono::milliseconds(50);

/// The stop for work that outlasts an interruption, such as cleaning up. Once it is requested
/// nothing in the process waits for a server any more.
Stop& final_stop();

/// Makes a call that nothing can interrupt on a thread of its own, and waits for it as long as
/// `keeps_waiting` says. The future is not valid if it was abandoned, so `call` must own all that
/// it uses.
template <typename Call, typename Condition>
auto abandonable(Call call, const Condition& keeps_waiting) {
  const auto task = std::make_shared<std::packaged_task<decltype(call())()>>(std::move(call));
  auto outcome = task->get_future();
  std::thread thread;
  try {
    thread = std::thread([task] { (*task)(); });
  } catch (const std::system_error&) {
    (*task)();
    return outcome;
  }
  while (outcome.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    if (keeps_waiting()) continue;
    thread.detach();
    return decltype(outcome)();
  }
  thread.join();
  return outcome;
}

/// The result of an `abandonable` call. Throws `Interrupted`.
template <typename Call>
auto unless_stopped(const Stop& stop, Call call) {
  stop.throw_if_requested();
  auto outcome = abandonable(std::move(call), [&] { return !stop.requested(); });
  if (!outcome.valid()) stop.throw_if_requested();
  return outcome.get();
}

struct Closer {
  void operator()(pg_conn* connection) const;
  void operator()(pg_result* result) const;
};
using Native = std::unique_ptr<pg_conn, Closer>;
using Result = std::unique_ptr<pg_result, Closer>;

/// A blocking connection that prints no notices. The caller checks its status.
/// Throws `Interrupted`.
Native connect(const Keywords& keywords, const Stop& stop);

/// The same, to be taken on with `PQconnectPoll`. Only the lookup of a host's name blocks.
Native start_connecting(const Keywords& keywords);

/// Whether anything answers a request to connect, if only with a refusal. Throws `Interrupted`.
bool responds(const Keywords& keywords, const Stop& stop);

}  // namespace pgconc::pq
