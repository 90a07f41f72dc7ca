#include "stepper.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "pgconc/base/units.hpp"
#include "pgconc/pq/input.hpp"

namespace pgconc::explore {
namespace {

using namespace std::chrono_literals;

/// Most statements end sooner than the question of who blocks them would.
constexpr Duration shortest_wait = 200us;
constexpr Duration longest_wait = 5ms;

constexpr std::string_view query_canceled = "57014";

[[noreturn]] void throw_lost(const PGconn* connection) {
  throw db::ConnectionError(one_line(PQerrorMessage(connection)));
}

/// False if the server has yet to send more.
bool skip_copy(PGconn* connection, ExecStatusType status) {
  if (status == PGRES_COPY_IN) return PQputCopyEnd(connection, "a script has no data to send") == 1;
  for (;;) {
    char* row = nullptr;
    const int length = PQgetCopyData(connection, &row, 1);
    PQfreemem(row);
    if (length <= 0) return length < 0;
  }
}

}  // namespace

db::Rows Answer::rows() const {
  db::Rows all;
  for (const std::shared_ptr<pg_result>& result : results) {
    const int columns = PQnfields(result.get());
    for (auto column = static_cast<int>(all.columns.size()); column < columns; ++column)
      all.columns.push_back({PQfname(result.get(), column)});
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      Values& values = all.rows.emplace_back(columns);
      for (int column = 0; column < columns; ++column) {
        if (PQgetisnull(result.get(), row, column) == 0)
          values[column] = PQgetvalue(result.get(), row, column);
      }
    }
  }
  return all;
}

std::string Answer::tag() const {
  return results.empty() ? "" : PQcmdStatus(results.back().get());
}

Stepper::Stepper(const db::Target& target, db::Session& observer, std::size_t connections,
                 Duration patience, const Stop& stop)
    : observer_(observer), patience_(patience), stop_(stop), graph_(connections) {
  for (std::size_t i = 0; i < connections; ++i) {
    const PGconn* const native =
        lines_.emplace_back(Line{pq::connect(target.keywords(), stop)}).native.get();
    if (PQstatus(native) != CONNECTION_OK) throw_lost(native);
    // A pooler reports another number with the connection.
    lines_[i].pid = static_cast<int>(run(i, "SELECT pg_catalog.pg_backend_pid()").integer());
  }
}

Stepper::~Stepper() {
  const TimePoint deadline = Clock::now() + 1s;
  for (const Line& line : lines_) {
    if (!line.is_running) continue;
    const std::shared_ptr<PGcancel> request(PQgetCancel(line.native.get()), PQfreeCancel);
    pq::abandonable(
        [request] {
          std::array<char, 256> ignored{};
          return PQcancel(request.get(), ignored.data(), ignored.size());
        },
        [&] { return Clock::now() < deadline; });
  }
}

void Stepper::send(std::size_t connection, const std::string& sql, const Values* values) {
  Line& line = lines_[connection];
  std::vector<const char*> texts;
  for (std::size_t i = 0; values != nullptr && i < values->size(); ++i) {
    const std::optional<std::string>& value = (*values)[i];
    texts.push_back(value ? value->c_str() : nullptr);
  }
  PGconn* const native = line.native.get();
  const auto count = static_cast<int>(texts.size());
  const auto name = line.prepared.find(sql);
  begin_request(connection, sql,
                values == nullptr ? PQsendQuery(native, sql.c_str())
                : name == line.prepared.end() || name->second.empty()
                    ? PQsendQueryParams(native, sql.c_str(), count, nullptr, texts.data(), nullptr,
                                        nullptr, 0)
                    : PQsendQueryPrepared(native, name->second.c_str(), count, texts.data(),
                                          nullptr, nullptr, 0));
}

void Stepper::prepare(std::size_t connection, const std::string& sql) {
  Line& line = lines_[connection];
  if (line.prepared.count(sql) > 0) return;
  const std::string name = fmt::format("pgconc_{}", line.prepared.size());
  begin_request(connection, sql,
                PQsendPrepare(line.native.get(), name.c_str(), sql.c_str(), 0, nullptr));
  line.prepared[sql] = await_answer(connection).failed() ? "" : name;
}

void Stepper::begin_request(std::size_t connection, const std::string& sql, int sent) {
  Line& line = lines_[connection];
  if (sent != 1) throw_lost(line.native.get());
  line.sql = sql;
  line.is_busy = line.is_running = true;
  line.is_cancelled = false;
  latest_ = connection;
  graph_[connection].clear();
  is_settled_ = false;
}

void Stepper::settle(Deadlocks deadlocks) {
  const TimePoint deadline = Clock::now() + patience_;
  const auto is_running = [](const Line& line) { return line.is_running; };
  for (Duration wait = shortest_wait; !is_settled_; wait = std::min(2 * wait, longest_wait)) {
    stop_.throw_if_requested();
    const auto running = std::find_if(lines_.begin(), lines_.end(), is_running);
    if (running == lines_.end()) return;
    if (Clock::now() > deadline) {
      throw RunError(fmt::format("'{}' did not end within {}", one_line(running->sql, 200),
                                 format_duration(patience_)));
    }
    // Those that were blocked most likely still are, so waiting for them would waste time.
    if (await_input(are_all_blocked() && wait <= 2 * shortest_wait ? Duration::zero() : wait)) {
      wait = shortest_wait / 2;
      continue;
    }
    // The server answers for one connection after the other, and one may move on in between.
    const Graph before = std::exchange(graph_, ask_who_blocks());
    const bool is_steady =
        before == graph_ || std::count_if(lines_.begin(), lines_.end(), is_running) == 1;
    is_settled_ = are_all_blocked() && is_steady && !handle_deadlock(deadlocks);
  }
}

/// As far as is known, of those that are running.
bool Stepper::are_all_blocked() const {
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (lines_[i].is_running && graph_[i].empty()) return false;
  }
  return true;
}

/// False if nothing came.
bool Stepper::await_input(Duration longest) {
  std::vector<pollfd> sockets;
  for (const Line& line : lines_)
    sockets.push_back({line.is_running ? PQsocket(line.native.get()) : -1, POLLIN, 0});
  const timespec timeout{0, std::chrono::nanoseconds(longest).count()};
  if (ppoll(sockets.data(), sockets.size(), &timeout, nullptr) <= 0) return false;
  for (std::size_t i = 0; i < sockets.size(); ++i) {
    if (sockets[i].revents != 0) read(lines_[i]);
    if (!lines_[i].is_running) graph_[i].clear();
  }
  return true;
}

void Stepper::read(Line& line) {
  PGconn* const native = line.native.get();
  if (!pq::consume_input(native)) throw_lost(native);
  while (line.is_running && PQisBusy(native) == 0) {
    const std::shared_ptr<pg_result> result(PQgetResult(native), PQclear);
    const ExecStatusType status = PQresultStatus(result.get());
    if (PQstatus(native) != CONNECTION_OK) throw_lost(native);
    if (!result) {
      line.is_running = false;
    } else if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
      if (!skip_copy(native, status)) return;
    } else if (status != PGRES_FATAL_ERROR) {
      line.answer.results.push_back(result);
    } else {
      const char* const sqlstate = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
      if (sqlstate == nullptr) throw_lost(native);
      const bool is_victim = line.is_cancelled && sqlstate == query_canceled;
      line.answer.sqlstate = is_victim ? deadlock_detected : sqlstate;
      line.answer.message =
          is_victim ? "deadlock detected"
                    : pq::or_empty(PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY));
    }
  }
  while (PGnotify* notification = PQnotifies(native)) PQfreemem(notification);
}

Stepper::Graph Stepper::ask_who_blocks() {
  Strings questions;
  for (const Line& line : lines_) {
    questions.push_back(!line.is_running ? "NULL"
                                         : fmt::format("array_to_string(pg_blocking_pids({0}) || "
                                                       "pg_safe_snapshot_blocking_pids({0}), ' ')",
                                                       line.pid));
  }
  const db::Rows found = observer_.query("SELECT " + join(questions, ", "));
  Graph graph(lines_.size());
  for (std::size_t waiter = 0; waiter < lines_.size(); ++waiter) {
    const Strings holders = split(found.text(0, waiter), ' ');
    for (std::size_t holder = 0; holder < lines_.size(); ++holder) {
      if (contains(holders, std::to_string(pid(holder)))) graph[waiter].push_back(holder);
    }
  }
  return graph;
}

/// The shortest; empty if there is none.
std::vector<std::size_t> Stepper::cycle_through(std::size_t connection) const {
  for (std::deque<std::vector<std::size_t>> paths{{connection}}; !paths.empty();
       paths.pop_front()) {
    const std::vector<std::size_t> path = paths.front();
    for (const std::size_t holder : graph_[path.back()]) {
      if (holder == connection) return path;
      if (!contains(path, holder)) paths.emplace_back(path).push_back(holder);
    }
  }
  return {};
}

/// False if there is none.
bool Stepper::handle_deadlock(Deadlocks deadlocks) {
  bool found = false;
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    const std::size_t connection = (latest_ + i) % lines_.size();
    const std::vector<std::size_t> cycle = cycle_through(connection);
    if (cycle.empty()) continue;
    Line& line = lines_[connection];
    line.answer.cycle = cycle;
    if (std::exchange(found, true) || deadlocks == Deadlocks::left_to_server) continue;
    if (!std::exchange(line.is_cancelled, true))
      observer_.query(fmt::format("SELECT pg_cancel_backend({})", line.pid));
  }
  return found;
}

std::optional<std::size_t> Stepper::blocker_of(std::size_t connection) const {
  if (!waits(connection) || graph_[connection].empty()) return std::nullopt;
  return graph_[connection].front();
}

Answer Stepper::take(std::size_t connection) {
  lines_[connection].is_busy = false;
  return std::exchange(lines_[connection].answer, {});
}

Answer Stepper::await_answer(std::size_t connection) {
  const TimePoint deadline = Clock::now() + patience_;
  while (waits(connection)) {
    stop_.throw_if_requested();
    if (!await_input(longest_wait) && Clock::now() > deadline) {
      throw RunError(fmt::format("'{}' did not end within {}",
                                 one_line(lines_[connection].sql, 200),
                                 format_duration(patience_)));
    }
  }
  return take(connection);
}

db::Rows Stepper::run(std::size_t connection, const std::string& sql, const Values* values) {
  send(connection, sql, values);
  const Answer answer = await_answer(connection);
  if (answer.failed()) throw db::SqlError(answer.message, answer.sqlstate);
  return answer.rows();
}

bool Stepper::in_transaction(std::size_t connection) const {
  return PQtransactionStatus(lines_[connection].native.get()) != PQTRANS_IDLE;
}

}  // namespace pgconc::explore
