// The only file that sees libpqxx, and so the differences between 6.4 and 7.

#include "pgconc/db/session.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <pqxx/connection>
#include <pqxx/except>
#include <pqxx/nontransaction>
#include <pqxx/result>
#include <pqxx/version>

#include "pgconc/base/units.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/pq/watched_socket.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::db {
namespace {

constexpr pqxx::oid boolean_type = 16;
/// bigint, smallint, integer, real, double precision and numeric.
constexpr pqxx::oid number_types[] = {20, 21, 23, 700, 701, 1700};

/// A message becomes part of other sentences, which bring their own.
std::string without_full_stop(std::string_view text) {
  // The server quotes values and failing rows whole.
  constexpr std::size_t longest = 400;
  std::string line = one_line(text, longest);
  if (ends_with(line, ".") && !ends_with(line, "..")) line.pop_back();
  return line;
}

/// "ERROR:  message\nLINE 1: ...\n   ^\nDETAIL:  more" as "message. more". The labels depend on the
/// server's language, but each ends in a colon and two spaces.
std::string tidy(std::string_view message) {
  Strings parts;
  for (const std::string& line : split(message, '\n')) {
    const std::size_t label = line.find(":  ");
    if (label < 24 && line.rfind(' ', label) == std::string::npos) {
      parts.push_back(without_full_stop(line.substr(label + 3)));
    }
  }
  return parts.empty() ? without_full_stop(message) : join(parts, ". ");
}

Rows to_rows(const pqxx::result& result) {
  Rows rows;
  for (pqxx::row::size_type column = 0; column < result.columns(); ++column) {
    const pqxx::oid type = result.column_type(column);
    rows.columns.push_back(
        {result.column_name(column), type == boolean_type, contains(number_types, type)});
  }
  for (const auto& row : result) {
    Rows::Row& values = rows.rows.emplace_back();
    for (const auto& field : row) {
      values.push_back(field.is_null() ? std::nullopt : std::optional<std::string>(field.c_str()));
    }
  }
  return rows;
}

/// Those that the server has: some came with later versions.
constexpr const char* no_timeouts_sql =
    "SELECT pg_catalog.set_config(name, '0', false) FROM unnest(ARRAY['statement_timeout', "
    "'idle_in_transaction_session_timeout', 'idle_session_timeout', 'transaction_timeout']) name "
    "WHERE current_setting(name, true) <> '0'";

using pq::or_empty;

#if PQXX_VERSION_MAJOR < 7
/// When the server ends a session, this version trips over the closed connection and loses the
/// server's reason. libpq still has it, and only a policy gets to see libpq's connection.
struct RevealingPolicy : pqxx::connect_direct {
  using connect_direct::connect_direct;
  handle do_startconnect(handle old) override {
    return latest = connect_direct::do_startconnect(old);
  }
  static inline thread_local handle latest = nullptr;
};

struct Link final : pqxx::basic_connection_base<RevealingPolicy> {
  using basic_connection_base::basic_connection_base;
  std::string cause_of_loss(const std::exception& error) const {
    const std::string words = PQerrorMessage(native);
    return words.empty() ? error.what() : words;
  }
  pg_conn* native = RevealingPolicy::latest;
};
#else
struct Link final : pqxx::connection {
  using connection::connection;
  static std::string cause_of_loss(const std::exception& error) { return error.what(); }
};
#endif

}  // namespace

std::string Rows::text(std::size_t row, std::size_t column) const {
  return rows.at(row).at(column).value_or("");
}

std::int64_t Rows::integer(std::size_t row, std::size_t column) const {
  return Record{{text(row, column)}}.integer();
}

std::int64_t Record::integer(std::size_t column) const {
  const std::string value = text(column);
  if (value.empty()) return 0;
  if (const std::optional<std::int64_t> number = to_integer(value)) return *number;
  throw RunError(fmt::format("expected a whole number from the server, and got '{}'", value));
}

double Record::number(std::size_t column) const {
  return to_number(text(column)).value_or(0);
}

struct Session::State {
  State(const Target& target, const Stop& stop) : watchdog(target.keywords(), {&line}) {
    try {
      owner = pq::unless_stopped(
          stop, [conninfo = target.conninfo()] { return std::make_shared<Link>(conninfo); });
    } catch (const pqxx::failure& error) {
      throw ConnectionError(without_full_stop(error.what()));
    }
#if PQXX_VERSION_MAJOR < 7
    // A silent reconnection would lose the schema's lock and the search path.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    owner->inhibit_reactivation(true);
#pragma GCC diagnostic pop
#endif
    line.open(owner->sock(), or_empty(owner->hostname()), or_empty(owner->port()),
              [connection = owner] { connection->cancel_query(); });
    identify(stop, true);
  }

  void identify(const Stop& stop, bool prompt) {
    line.identify(pq::Backend::of(owner->backendpid(), [&](const std::string& sql) {
      Strings values;
      try {
        const Rows rows = execute(sql, stop, prompt);
        for (const auto& value : rows.rows.at(0)) values.push_back(value.value_or(""));
      } catch (const SqlError&) {
        stop.throw_if_requested();
      }
      return values;
    }));
  }

  Rows execute(const std::string& sql, const Stop& stop, bool prompt = false) {
    if (loss) throw ConnectionError(*loss);
    try {
      const pq::WatchedSocket::Wait wait(line, stop, prompt);
      return to_rows(pqxx::nontransaction(*owner).exec(sql));
    } catch (const pqxx::broken_connection& error) {
      throw_if_lost(error, prompt);
      // An error about a connection of the server's own, as from postgres_fdw. libpqxx takes all of
      // class 08 for a loss, and drops the SQLSTATE.
      throw SqlError(tidy(error.what()), sqlstate::connection_exception);
    } catch (const pqxx::serialization_failure& error) {
      // In 6.4 this and the next are no `sql_error`, and carry no SQLSTATE.
      throw SqlError(tidy(error.what()), sqlstate::serialization_failure);
    } catch (const pqxx::deadlock_detected& error) {
      throw SqlError(tidy(error.what()), sqlstate::deadlock_detected);
    } catch (const pqxx::insufficient_privilege& error) {
      // Nor does this.
      throw SqlError(tidy(error.what()), sqlstate::insufficient_privilege);
    } catch (const pqxx::sql_error& error) {
      throw_if_lost(error, prompt);
      throw SqlError(tidy(error.what()), error.sqlstate());
    } catch (const pqxx::failure& error) {
      throw_if_lost(error, prompt);
      throw SqlError(tidy(error.what()), "");
    }
  }

  void throw_if_lost(const std::exception& error, bool prompt) {
    if (owner->is_open() && !line.is_hung_up()) return;
    const std::optional<pq::WatchedSocket::Silence> silence = line.silence();
    loss = silence && prompt ? silence->cause + "; a pooler may have no server connection to spare"
                             : "lost the connection to the server: " +
                                   (silence ? silence->cause : tidy(owner->cause_of_loss(error)));
    throw ConnectionError(*loss);
  }

  pq::WatchedSocket line;
  pq::Watchdog watchdog;
  std::shared_ptr<Link> owner;  ///< shared with any cancel request that is stuck
  std::optional<std::string> loss;
};

Session::Session(const Target& target, const Stop* stop) : stop_(stop) {
  reconnect(target);
}

Session::~Session() {
  if (target_.pooling() != pq::Pooling::session) return;
  try {
    // PgBouncer does this by default, but it may have been told not to.
    state_->execute("DISCARD ALL", pq::final_stop(), true);
  } catch (const std::exception&) {
    // A pooler does not lend a backend again whose connection broke.
  }
}

/// Calls `action` with the stop that applies, and blames that stop for a failure that it caused.
template <typename Action>
auto Session::with_stop(const Stop* stop, const Action& action) {
  try {
    return action(stop != nullptr ? *stop : pq::final_stop());
  } catch (const std::runtime_error&) {
    if (stop != nullptr) stop->throw_if_requested();
    if (!pq::final_stop().requested()) throw;
  }
  throw ConnectionError("the server was slow to answer after the interruption");
}

void Session::reconnect(const Target& target) {
  try {
    state_ =
        with_stop(stop_, [&](const Stop& stop) { return std::make_unique<State>(target, stop); });
  } catch (const ConnectionError& error) {
    throw ConnectionError(fmt::format("cannot connect to {}: {}", target.name(), error.what()));
  }
  target_ = target;
  target_.stay_with(state_->line.server());
  ++generation_;
  apply_timeouts();
}

Rows Session::query(const std::string& sql) {
  return with_stop(stop_, [&](const Stop& stop) { return state_->execute(sql, stop); });
}

Records records_of(Rows rows) {
  Records records;
  for (Rows::Row& row : rows.rows) records.push_back({std::move(row)});
  return records;
}

Strings Session::column(const std::string& sql) {
  Strings values;
  for (const Record& row : records(sql)) values.push_back(row.text());
  return values;
}

void Session::recover() {
  try {
    query("SELECT 1");
    return;
  } catch (const ConnectionError&) {
    // It is replaced below.
  }
  const pq::Backend old = state_->line.backend();
  const Duration bound = pq::reconnection_bound(target_.keywords());
  const TimePoint deadline = Clock::now() + (given_up_ ? Duration::zero() : bound);
  for (;; std::this_thread::sleep_for(pq::reconnection_interval)) {
    try {
      reconnect(target_);
      end_backends(*this, {old});
      given_up_ = false;
      return;
    } catch (const ConnectionError& error) {
      if (pq::final_stop().requested()) throw;
      const std::optional<std::string> cause =
          cause_to_give_up_ ? cause_to_give_up_() : std::nullopt;
      if (!cause && Clock::now() < deadline) continue;
      given_up_ = true;
      throw ConnectionError(cause.value_or(fmt::format("the server was not back within {}: {}",
                                                       format_duration(bound), error.what())));
    }
  }
}

void Session::give_up_when(std::function<std::optional<std::string>()> cause) {
  cause_to_give_up_ = std::move(cause);
}

pq::Server Session::server() {
  with_stop(stop_, [&](const Stop& stop) { state_->identify(stop, false); });
  return state_->line.server();
}

pq::Backend Session::backend() const {
  return state_->line.backend();
}

void Session::lift_timeouts() {
  lifts_timeouts_ = true;
  apply_timeouts();
}

/// Behind a pooler in transaction mode each `Transaction` does that for itself.
void Session::apply_timeouts() {
  try {
    if (lifts_timeouts_ && pooling() != pq::Pooling::transaction) query(no_timeouts_sql);
  } catch (const SqlError&) {
    // A server that only speaks the protocol may have no such settings.
  }
}

void Session::reset_settings() {
  if (pooling() == pq::Pooling::transaction) return;
  query("RESET ROLE; RESET ALL");
  apply_timeouts();
}

pq::Pooling Session::pooling() {
  if (state_->line.backend().pooled && target_.pooling() == pq::Pooling::none) {
    Session second(target_, stop_);
    target_.set_pooling(find_pooling(*this, second));
  }
  return target_.pooling();
}

void Session::cancel() {
  state_->line.cancel(Clock::now() + std::chrono::seconds(1));
}

int Session::server_version() const {
  return state_->owner->server_version();
}

std::string Session::name() const {
  Link& connection = *state_->owner;
  return fmt::format("{}@{}:{}/{}", or_empty(connection.username()), host(), port(),
                     or_empty(connection.dbname()));
}

std::string Session::host() const {
  return or_empty(state_->owner->hostname());
}

std::string Session::port() const {
  return or_empty(state_->owner->port());
}

int Session::socket() const {
  return state_->owner->sock();
}

Transaction::Transaction(Session& session, const std::string& mode) : session_(session) {
  const bool lifts =
      session.lifts_timeouts_ && session.target_.pooling() == pq::Pooling::transaction;
  session.query("BEGIN " + mode + (lifts ? "; SET LOCAL statement_timeout = 0" : ""));
}

Transaction::~Transaction() {
  try {
    if (open_) session_.state_->execute("ROLLBACK", pq::final_stop());
  } catch (const std::exception&) {
    // A broken connection rolls back by itself.
  }
}

void Transaction::commit() {
  session_.query("COMMIT");
  open_ = false;
}

std::string quote(std::string_view text) {
  return "E'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "''") + "'";
}

std::string quote_name(std::string_view name) {
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

}  // namespace pgconc::db
