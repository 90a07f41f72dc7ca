#include "pgconc/app/application.hpp"

#include <fmt/format.h>

#include "connection_guard.hpp"
#include "pgconc/app/http.hpp"

namespace pgconc::app {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_start = 2min;

[[noreturn]] void throw_unconnected(const std::string& evidence) {
  throw RunError(fmt::format(
      "stopped, since the application may be using your own database: it has not connected to the "
      "private copy, {}. It must take its database from DATABASE_URL, or from PGHOST and the like. "
      "If it does, name a page that makes it connect, as in --probe /products",
      evidence));
}

/// One on 127.0.0.1 that nothing has at the moment.
Address free_port() {
  return Address::near_end(listen_at(Address::loopback()).get());
}

Strings with(Strings variables, const Strings& more) {
  variables.insert(variables.end(), more.begin(), more.end());
  return variables;
}

}  // namespace

Application::Application(const Commands& commands, db::Session& database, Tap* tap,
                         std::size_t instance)
    : probe_(commands.probe.empty() ? "/" : commands.probe),
      address_(free_port()),
      proxy_(database, tap, instance) {
  guard_ = std::make_unique<ConnectionGuard>(proxy_, [&] {
    processes_.emplace(commands.app, commands.folder,
                       with(proxy_.environment(), {"PORT=" + address_.port()}));
  });
}

Application::~Application() = default;

void Application::check_servers() {
  const std::optional<std::string> other = guard_->refused();
  if (proxy_.connections() == 0) {
    if (proxy_.wrong_passwords() > 0) throw_unconnected("to which it gave a wrong password");
    if (other) throw_unconnected(fmt::format("but tried {}, which pgconc did not allow", *other));
  }
  if (other) {
    throw RunError(fmt::format(
        "stopped, since the application tried {}, which may be your own database. It must use the "
        "private copy alone, also for replicas and queues",
        *other));
  }
}

void Application::check() {
  check_servers();
  if (const std::optional<int> status = processes_->status()) {
    throw RunError(fmt::format("the application has ended, with status {}.{}{}", *status,
                               *status == 0 ? " --app must keep it in the foreground." : "",
                               processes_->last_lines()));
  }
}

void Application::check_connected() {
  check();
  if (proxy_.connections() == 0) throw_unconnected("though it has answered a request to write");
}

void Application::await_answer(const Stop& stop) {
  const std::string text =
      fmt::format("GET {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nConnection: close\r\n\r\n", probe_,
                  address_.port());
  std::optional<HttpCall> call;
  for (const TimePoint deadline = Clock::now() + time_to_start; Clock::now() < deadline;) {
    const std::optional<HttpAnswer> answer = call ? call->answer() : HttpAnswer();
    check();
    if (answer && answer->status != 0) return;
    if (answer)
      call.emplace(
          address_, [&](int socket) { return send_all(socket, text); }, [] {});
    stop.sleep_for(20ms);
    stop.throw_if_requested();
  }
  throw RunError(
      fmt::format("the application did not answer within {} minutes. It must listen on 127.0.0.1, "
                  "at the port that PORT names.{}",
                  time_to_start / 1min, processes_->last_lines()));
}

void Application::await_ready(const Stop& stop) {
  await_answer(stop);
  // Many connect only when a request needs it.
  const std::optional<std::string> doubt = guard_->tighten();
  if (doubt && proxy_.connections() == 0) throw_unconnected(*doubt);
}

std::unique_ptr<ProcessTree> start_traffic(const Commands& commands, const std::string& url,
                                           std::int64_t client_id, const Proxy& proxy) {
  return std::make_unique<ProcessTree>(
      commands.traffic, commands.folder,
      with(proxy.environment(), {"APP_URL=" + url, fmt::format("CLIENT_ID={}", client_id)}));
}

}  // namespace pgconc::app
