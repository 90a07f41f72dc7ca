#include "event_player.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include "pgconc/base/units.hpp"
#include "pgconc/db/known_words.hpp"
#include "pgconc/pq/result.hpp"
#include "pgconc/sql/migrations.hpp"
#include "pgconc/sql/rewrite.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;

/// A file of INSERTs may have any number. Beyond these, only the slow ones and those with locks
/// stay.
constexpr std::size_t most_plain_statements = 500;

/// Looks cost the server a little, so they grow rarer as a statement goes on.
Duration time_to_next_look(TimePoint sent) {
  return std::clamp<Duration>((Clock::now() - sent) / 25, 2ms, 25ms);
}

db::Rows rows_in(const PGresult* result) {
  db::Rows rows;
  for (int column = 0; column < PQnfields(result); ++column)
    rows.columns.push_back({PQfname(result, column)});
  for (int row = 0; row < PQntuples(result); ++row) {
    db::Rows::Row& values = rows.rows.emplace_back(rows.columns.size());
    for (int column = 0; column < PQnfields(result); ++column) {
      if (PQgetisnull(result, row, column) == 0) values[column] = PQgetvalue(result, row, column);
    }
  }
  return rows;
}

void copy_in(PGconn* native, const std::string* input) {
  constexpr std::size_t chunk = std::size_t{1} << 16U;
  for (std::size_t at = 0; input != nullptr && at < input->size(); at += chunk)
    PQputCopyData(native, input->data() + at,
                  static_cast<int>(std::min(chunk, input->size() - at)));
  PQputCopyEnd(native, input != nullptr ? nullptr : "the file has no rows for it");
}

void drop_copied_rows(PGconn* native) {
  for (char* row = nullptr; PQgetCopyData(native, &row, 0) > 0;) PQfreemem(row);
}

}  // namespace

EventPlayer::EventPlayer(const workloads::EventScript& script, const EventSetting& setting,
                         engine::TimedRun& load, const Stop& stop)
    : script_(script), setting_(setting), trails_(load.trails()), stop_(stop) {
  for (const script::Command& command : script.script().commands) {
    engine::WorkloadStatement& statement = commands_.emplace_back();
    statement.location = command.location;
    if (command.kind != script::Command::Kind::sql) continue;
    statement.sql = sql::without_values(command.sql.with_placeholders());
    statement.parts = command.sql.statements();
  }
  connection_.emplace(setting.target, stop);
  std::string sql = "SELECT pg_backend_pid()";
  for (const auto& [name, value] : setting.settings)
    sql += fmt::format(", set_config({}, {}, false)", db::quote(name), db::quote(value));
  trail_.pid = static_cast<int>(send(sql).integer());
  trail_.role = "event";
  load.meet(trail_);
  locks_ =
      std::make_unique<observe::EventLocks>(setting.target, trail_.pid, setting.identify, stop);
}

void EventPlayer::play(TimePoint origin, results::Event& event) {
  origin_ = origin;
  try {
    script_.play(setting_.variables, setting_.seed, *this);
    if (in_transaction()) throw RunError("it ends inside a transaction; add COMMIT");
  } catch (const std::runtime_error& error) {
    event.error = stop_.requested() ? "it was cancelled" : error.what();
  }
  end_statement();
  connection_.reset();
  locks_->release_all();
  for (results::EventStatement& statement : locks_->statements()) {
    if (event.statements.size() < most_plain_statements || !statement.locks.empty() ||
        statement.took_ms >= 100)
      event.statements.push_back(std::move(statement));
  }
}

db::Rows EventPlayer::execute(std::size_t command, const std::string& sql) {
  const std::vector<sql::Statement> parts = sql::classify(sql);
  // pg_dump sets it from version 17 on, and earlier servers refuse it.
  if (parts.empty() || sql == "SET transaction_timeout = 0") return {};
  const sql::Statement& first = parts.front();
  const script::Command& written = script_.script().commands[command];
  command_ = command;
  // A look after each of many small writes would double the time for which their locks are held.
  const bool writes_rows = contains(Strings{"insert", "update", "delete"}, first.command());
  const std::string write =
      writes_rows ? std::string(first.command()) + sql::table_clause(sql) : "";
  const bool repeats = std::exchange(last_write_, write) == write && writes_rows;

  locks_->begin({written.location.file, written.location.line,
                 one_line(sql::without_values(sql), 200), to_milliseconds(Clock::now() - origin_)});
  is_running_ = true;
  // The locks of a quick statement can be seen only while its transaction is held open.
  const bool wraps = in_pipeline_
                         ? !sql::delimits(first.role) && first.role != sql::Role::maintenance
                         : !repeats && all_of(parts, sql::may_be_wrapped);
  if (wraps && !in_transaction()) {
    send("BEGIN");
    in_own_block_ = true;
  }
  trail_.begin(command, true);
  db::Rows rows = send(sql, written.sql.input.get());
  trail_.end();
  if (sql::delimits(parts.back().role)) in_own_block_ = false;
  if (in_transaction() && !repeats) locks_->look();
  note_rewrites(first);
  if (!in_pipeline_) commit_own_block();
  if (!in_transaction()) locks_->release_all();
  end_statement();
  return rows;
}

void EventPlayer::note_rewrites(const sql::Statement& statement) {
  results::EventStatement& record = locks_->statements().back();
  const Strings may_replace_files = {"alter",    "cluster", "vacuum", "refresh",
                                     "truncate", "do",      "call",   "select"};
  if (contains(may_replace_files, statement.command()))
    record.rewrote = locks_->rewritten([&](const std::string& sql) { return send(sql); });
  if (statement.command() == "truncate") record.rewrote.clear();
  record.safer_form = sql::safer_form(statement, !record.rewrote.empty(), alterations_);
  if (statement.command() == "alter") alterations_.push_back(statement);
}

void EventPlayer::end_statement() {
  if (!std::exchange(is_running_, false)) return;
  results::EventStatement& statement = locks_->statements().back();
  statement.took_ms = to_milliseconds(Clock::now() - origin_) - statement.start_ms;
}

void EventPlayer::sleep(Duration length) {
  const TimePoint start = Clock::now();
  while (Clock::now() < start + length) {
    stop_.sleep_until(std::min(start + length, Clock::now() + time_to_next_look(start)));
    stop_.throw_if_requested();
    if (in_transaction()) locks_->look();
  }
}

void EventPlayer::set_pipeline(bool is_open) {
  in_pipeline_ = is_open;
  if (!is_open) commit_own_block();
  if (!in_transaction()) locks_->release_all();
}

void EventPlayer::commit_own_block() {
  if (std::exchange(in_own_block_, false)) send("COMMIT");
}

bool EventPlayer::in_transaction() {
  return connection_.value().use(PQtransactionStatus) != PQTRANS_IDLE;
}

db::Rows EventPlayer::send(const std::string& sql, const std::string* input) {
  const pq::Result last = connection_.value().use([&](PGconn* native) {
    const TimePoint sent = Clock::now();
    pq::Result kept;
    if (PQsendQuery(native, sql.c_str()) == 0) return kept;
    for (;;) {
      await_answer(native, sent);
      pq::Result result(PQgetResult(native));
      if (!result) return kept;
      if (PQresultStatus(result.get()) == PGRES_COPY_IN) copy_in(native, input);
      if (PQresultStatus(result.get()) == PGRES_COPY_OUT) drop_copied_rows(native);
      if (!kept || PQresultStatus(kept.get()) != PGRES_FATAL_ERROR) kept = std::move(result);
      if (PQstatus(native) != CONNECTION_OK) return kept;
    }
  });
  if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) fail(last.get());
  return rows_in(last.get());
}

void EventPlayer::await_answer(pg_conn* native, TimePoint sent) {
  for (TimePoint next = Clock::now() + time_to_next_look(sent); PQisBusy(native) != 0;) {
    pollfd socket{PQsocket(native), POLLIN, 0};
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(next - Clock::now());
    if (poll(&socket, 1, static_cast<int>(std::max(patience, 0ms).count())) > 0) {
      if (PQconsumeInput(native) == 0 || PQisBusy(native) == 0) return;
    }
    if (Clock::now() < next) continue;
    if (locks_) locks_->look();
    if (locks_ && locks_->waiting_time() > setting_.lock_patience) {
      throw RunError(commands_[command_].location.with("gave up after waiting for a lock for " +
                                                       format_duration(setting_.lock_patience)));
    }
    next = Clock::now() + time_to_next_look(sent);
  }
}

void EventPlayer::fail(const pg_result* result) {
  const auto field = [&](int code) { return std::string(pq::error_field(result, code)); };
  const std::string code = field(PG_DIAG_SQLSTATE);
  std::string message =
      code.empty() ? connection_.value().failure() : field(PG_DIAG_MESSAGE_PRIMARY);
  if (!locks_) throw RunError("cannot apply the cell's settings to an event: " + message);
  if (code == sqlstate::deadlock_detected) {
    deadlocks_.push_back(engine::deadlock_in(field(PG_DIAG_MESSAGE_DETAIL), field(PG_DIAG_CONTEXT),
                                             trail_, command_, trails_));
  }
  if (const std::string detail = one_line(field(PG_DIAG_MESSAGE_DETAIL), 200);
      !detail.empty() && code != sqlstate::deadlock_detected)
    message += ". " + detail.substr(0, detail.find_last_not_of('.') + 1);
  end_statement();
  locks_->release_all();
  const results::ServerText text{message, code, results::is_raised_in(field(PG_DIAG_SOURCE_FILE)),
                                 script_.script().commands[command_].sql.with_placeholders() + " " +
                                     db::known_words(locks_->session())};
  throw RunError(commands_[command_].location.with(
      results::without_values(text) + (code.empty() ? "" : " (SQLSTATE " + code + ")")));
}

}  // namespace pgconc::bench
