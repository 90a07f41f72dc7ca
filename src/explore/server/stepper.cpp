#include "stepper.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "pgconc/base/units.hpp"
#include "pgconc/pq/input.hpp"
#include "pgconc/results/server_text.hpp"

namespace pgconc::explore {
namespace {

using namespace std::chrono_literals;

/// Most statements end sooner than the question of who blocks them would.
constexpr Duration shortest_wait = 120us;
constexpr Duration wait_alone = 2ms;
constexpr Duration longest_wait = 5ms;

/// The one that rows are still coming for, or a new one.
StatementResult& open_result(Answer& answer) {
  const bool is_open = !answer.results.empty() && answer.results.back().tag.empty();
  return is_open ? answer.results.back() : answer.results.emplace_back();
}

/// False if the server has yet to send more.
bool read_copy(PGconn* connection, ExecStatusType status, Answer& answer) {
  if (status == PGRES_COPY_IN) return PQputCopyEnd(connection, "a script has no data to send") == 1;
  StatementResult& result = open_result(answer);
  if (result.columns() == 0) result.add_column("line", 0);
  for (;;) {
    char* line = nullptr;
    const int length = PQgetCopyData(connection, &line, 1);
    if (length <= 0) return length < 0;
    result.add_row({std::string(line, length)});
    PQfreemem(line);
  }
}

void add_to(StatementResult& result, PGresult* part) {
  const int columns = PQnfields(part);
  for (int i = 0; i < PQnparams(part); ++i) result.types.push_back(PQparamtype(part, i));
  for (int i = result.columns(); i < columns; ++i)
    result.add_column(PQfname(part, i), PQftype(part, i));
  if (PQresultStatus(part) != PGRES_SINGLE_TUPLE) {
    result.tag = PQcmdStatus(part);
    return;
  }
  Values row(columns);
  for (int i = 0; i < columns; ++i) {
    if (PQgetisnull(part, 0, i) == 0) row[i] = PQgetvalue(part, 0, i);
  }
  result.add_row(std::move(row));
}

}  // namespace

Stepper::Stepper(const db::Target& target, db::Session& observer, std::size_t connections,
                 Duration patience, const Stop& stop)
    : observer_(observer), patience_(patience), stop_(stop), graph_(connections) {
  for (std::size_t i = 0; i < connections; ++i) {
    const PGconn* const native =
        lines_.emplace_back(Line{pq::connect(target.keywords(), stop)}).native.get();
    if (PQstatus(native) != CONNECTION_OK) throw_lost(i);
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
  begin_request(connection, values == nullptr ? PQsendQuery(native, sql.c_str())
                            : name == line.prepared.end() || name->second.empty()
                                ? PQsendQueryParams(native, sql.c_str(), count, nullptr,
                                                    texts.data(), nullptr, nullptr, 0)
                                : PQsendQueryPrepared(native, name->second.c_str(), count,
                                                      texts.data(), nullptr, nullptr, 0));
  PQsetSingleRowMode(native);
}

void Stepper::prepare(std::size_t connection, const std::string& sql) {
  Line& line = lines_[connection];
  if (line.prepared.count(sql) > 0) return;
  const std::string name = fmt::format("pgconc_{}", line.prepared.size());
  begin_request(connection,
                PQsendPrepare(line.native.get(), name.c_str(), sql.c_str(), 0, nullptr));
  line.prepared[sql] = await_answer(connection).failed() ? "" : name;
}

std::vector<std::int64_t> Stepper::parameter_types(std::size_t connection, const std::string& sql) {
  PGconn* const native = lines_[connection].native.get();
  begin_request(connection, PQsendPrepare(native, "", sql.c_str(), 0, nullptr));
  if (await_answer(connection).failed()) return {};
  begin_request(connection, PQsendDescribePrepared(native, ""));
  Answer answer = await_answer(connection);
  StatementResult& description = open_result(answer);
  description.types.resize(description.types.size() - description.columns());
  return description.types;
}

void Stepper::throw_lost(std::size_t connection) const {
  throw LineFailure(connection, "lost the connection to the server: " +
                                    one_line(PQerrorMessage(lines_[connection].native.get())));
}

void Stepper::throw_stuck(std::size_t connection) const {
  throw LineFailure(connection, "a statement did not end within " + format_duration(patience_));
}

void Stepper::begin_request(std::size_t connection, int sent) {
  Line& line = lines_[connection];
  if (sent != 1) throw_lost(connection);
  line.is_busy = line.is_running = true;
  line.is_cancelled = false;
  note_progress(connection);
}

void Stepper::note_progress(std::size_t connection) {
  latest_ = connection;
  graph_[connection].clear();
  is_settled_ = false;
}

void Stepper::settle(Deadlocks deadlocks) {
  const TimePoint deadline = Clock::now() + patience_;
  const auto is_running = [](const Line& line) { return line.is_running; };
  // Only a lock of a session could block it then, which is rare.
  const bool is_alone = none_of(lines_, [&](const Line& line) {
    return &line != &lines_[latest_] && PQtransactionStatus(line.native.get()) != PQTRANS_IDLE;
  });
  for (Duration wait = is_alone ? wait_alone : shortest_wait; !is_settled_;
       wait = std::min(2 * wait, longest_wait)) {
    stop_.throw_if_requested();
    if (none_of(lines_, is_running)) return;
    if (Clock::now() > deadline) throw_stuck(first_unblocked().value_or(latest_));
    // Those that were blocked most likely still are, so waiting for them would waste time.
    if (await_input(are_all_blocked() && wait <= 2 * shortest_wait ? Duration::zero() : wait)) {
      wait = (is_alone ? wait_alone : shortest_wait) / 2;
      continue;
    }
    // The server answers for one connection after the other, and one may move on in between.
    const Graph before = std::exchange(graph_, ask_who_blocks());
    const bool is_steady = before == graph_ || count_if(lines_, is_running) == 1;
    is_settled_ = are_all_blocked() && is_steady && !handle_deadlock(deadlocks);
  }
}

/// As far as is known, of those that are running.
std::optional<std::size_t> Stepper::first_unblocked() const {
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (lines_[i].is_running && graph_[i].empty()) return i;
  }
  return std::nullopt;
}

/// False if nothing came.
bool Stepper::await_input(Duration longest) {
  std::vector<pollfd> sockets;
  for (const Line& line : lines_)
    sockets.push_back({line.is_running ? PQsocket(line.native.get()) : -1, POLLIN, 0});
  const timespec timeout{0, std::chrono::nanoseconds(longest).count()};
  if (ppoll(sockets.data(), sockets.size(), &timeout, nullptr) <= 0) return false;
  for (std::size_t i = 0; i < sockets.size(); ++i) {
    if (sockets[i].revents != 0) read(i);
    if (!lines_[i].is_running) graph_[i].clear();
  }
  return true;
}

void Stepper::read(std::size_t connection) {
  Line& line = lines_[connection];
  PGconn* const native = line.native.get();
  if (!pq::consume_input(native)) throw_lost(connection);
  while (line.is_running && PQisBusy(native) == 0) {
    const std::shared_ptr<pg_result> result(PQgetResult(native), PQclear);
    const ExecStatusType status = PQresultStatus(result.get());
    if (PQstatus(native) != CONNECTION_OK) throw_lost(connection);
    if (!result) {
      line.is_running = false;
    } else if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
      if (!read_copy(native, status, line.answer)) return;
    } else if (status != PGRES_FATAL_ERROR) {
      add_to(open_result(line.answer), result.get());
    } else {
      const char* const code = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
      const char* const severity = PQresultErrorField(result.get(), PG_DIAG_SEVERITY_NONLOCALIZED);
      if (code == nullptr || (severity != nullptr && std::string_view(severity) != "ERROR"))
        throw_lost(connection);
      line.answer.is_raised = results::is_raised_in(
          pq::or_empty(PQresultErrorField(result.get(), PG_DIAG_SOURCE_FILE)));
      const bool is_victim = line.is_cancelled && code == sqlstate::query_canceled;
      line.answer.sqlstate = is_victim ? sqlstate::deadlock_detected : code;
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
    if (contains(holders, std::to_string(observer_.backend().pid))) graph[waiter] = {gate()};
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
      if (holder != gate() && !contains(path, holder)) paths.emplace_back(path).push_back(holder);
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
  if (!waits(connection) || graph_[connection].empty() || is_at_gate(connection))
    return std::nullopt;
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
    if (!await_input(longest_wait) && Clock::now() > deadline) throw_stuck(connection);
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
