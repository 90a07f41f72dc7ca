#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <map>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/pq/input.hpp"
#include "pgconc/pq/watched_socket.hpp"

namespace pgconc::pq {
namespace {

using namespace std::chrono_literals;

/// For each backend, whether it is held up in sending.
using Pids = std::map<std::int64_t, bool>;

/// Those of `backends` that owe an answer and are not working on one. Nothing if the server itself
/// is silent; one that refuses the connection or the question is alive, and says nothing of them.
std::optional<Pids> ask(const Keywords& keywords, const std::vector<Backend>& backends,
                        const Stop& halt) {
  const TimePoint deadline = Clock::now() + patience_of(keywords);
  const Native owner = connect(keywords, halt);
  PGconn* const connection = owner.get();
  if (PQstatus(connection) != CONNECTION_OK) {
    const bool alive = Clock::now() < deadline && responds(keywords, halt);
    return alive ? std::optional(Pids()) : std::nullopt;
  }
  // A pooler would make the question wait its turn behind the very statements that it is about.
  if (backends.empty() || PQsendQuery(connection, not_working_sql(backends).c_str()) != 1)
    return Pids();
  while (PQisBusy(connection) == 1) {
    halt.throw_if_requested();
    if (Clock::now() >= deadline) return std::nullopt;
    pollfd watch{PQsocket(connection), POLLIN, 0};
    if (poll(&watch, 1, 10) > 0 && !consume_input(connection)) return Pids();
  }
  const Result result(PQgetResult(connection));
  Pids pids;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    pids.emplace(to_integer(PQgetvalue(result.get(), row, 0)).value_or(0),
                 *PQgetvalue(result.get(), row, 1) == 't');
  }
  return pids;
}

}  // namespace

Watchdog::Watchdog(Keywords keywords, const std::vector<WatchedSocket*>& lines)
    : keywords_(std::move(keywords)), patience_(patience_of(keywords_)) {
  for (WatchedSocket* line : lines) watched_.push_back({line, 0, {}, {}});
  try {
    thread_ = std::thread([this] {
      try {
        while (halt_.sleep_for(std::min<Duration>(patience_ / 10, 1s))) look();
      } catch (const Interrupted&) {
        // Halted during an inquiry.
      }
    });
  } catch (const std::system_error& error) {
    throw RunError(fmt::format("cannot start a thread to watch a connection: {}", error.what()));
  }
}

Watchdog::~Watchdog() {
  halt_.request();
  thread_.join();
}

void Watchdog::look() {
  const TimePoint now = Clock::now();
  // Each server is asked alone: another of the target's hosts may be silent, or answer for it.
  std::map<Keywords, std::vector<Watched*>> overdue;
  for (Watched& each : watched_) {
    if (const std::uint64_t wait = each.line->wait(); wait != each.wait) {
      each = {each.line, wait, now, now + patience_};
    }
    if (each.wait == 0 || now < each.doubted_from) continue;
    if (each.line->kind() == WatchedSocket::Kind::prompt) {
      each.line->sever(
          {fmt::format("no answer within {}", format_duration(patience_)), each.since});
    } else {
      overdue[each.line->server().alone_in(keywords_)].push_back(&each);
    }
  }
  for (const auto& [server, lines] : overdue) inquire(server, lines);
}

void Watchdog::inquire(const Keywords& server, const std::vector<Watched*>& overdue) {
  std::vector<Backend> backends;
  for (const Watched* each : overdue) {
    if (const Backend backend = each->line->backend(); backend.is_own())
      backends.push_back(backend);
  }
  const std::optional<Pids> not_working = ask(server, backends, halt_);
  // An answer that was sent just before the server was asked may still be on its way.
  if (not_working && !not_working->empty()) halt_.sleep_for(patience_ / 10);
  for (Watched* each : overdue) {
    each->doubted_from = Clock::now() + patience_;
    if (!not_working) continue;
    const auto found = not_working->find(each->line->backend().pid);
    if (found == not_working->end()) continue;
    // A long answer may be flowing all through one wait, unless that is a wait for any bytes.
    if (!found->second || each->line->kind() == WatchedSocket::Kind::bytes) sever(*each);
  }
  if (not_working) return;
  for (const Watched& each : watched_) {
    if (each.line->server().alone_in(keywords_) == server) sever(each);
  }
}

void Watchdog::sever(const Watched& watched) const {
  if (watched.wait == 0 || watched.line->wait() != watched.wait) return;
  watched.line->sever({fmt::format("the server stopped answering (connect_timeout is {})",
                                   format_duration(patience_)),
                       watched.since});
}

}  // namespace pgconc::pq
