// The only file that sees libpqxx, and so the differences between 6.4 and 7.

#include "pgconc/db/session.hpp"

#include <fmt/core.h>

#include <pqxx/connection>
#include <pqxx/except>
#include <pqxx/nontransaction>
#include <pqxx/result>
#include <pqxx/version>

namespace pgconc::db {
namespace {

constexpr pqxx::oid boolean_type = 16;

/// "ERROR:  message\nLINE 1: ...\n   ^\nDETAIL:  more" as "message. more". The labels depend on the
/// server's language, but each ends in a colon and two spaces.
std::string tidy(std::string_view message) {
  Strings parts;
  for (const std::string& line : split(message, '\n')) {
    const std::size_t label = line.find(":  ");
    if (label < 24 && line.rfind(' ', label) == std::string::npos) {
      parts.push_back(line.substr(label + 3));
    }
  }
  return one_line(parts.empty() ? message : join(parts, ". "));
}

Rows to_rows(const pqxx::result& result) {
  Rows rows;
  for (pqxx::row::size_type column = 0; column < result.columns(); ++column) {
    rows.columns.push_back(
        {result.column_name(column), result.column_type(column) == boolean_type});
  }
  for (const auto& row : result) {
    Rows::Row& values = rows.rows.emplace_back();
    for (const auto& field : row) {
      values.push_back(field.is_null() ? std::nullopt : std::optional<std::string>(field.c_str()));
    }
  }
  return rows;
}

const char* or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

}  // namespace

std::string Rows::text(std::size_t row, std::size_t column) const {
  return rows.at(row).at(column).value_or("");
}

std::int64_t Rows::integer(std::size_t row, std::size_t column) const {
  const std::string value = text(row, column);
  if (value.empty()) return 0;
  if (const std::optional<std::int64_t> number = to_integer(value)) return *number;
  throw RunError(fmt::format("expected a whole number from the server, and got '{}'", value));
}

struct Session::State {
  explicit State(const std::string& conninfo) : connection(conninfo) {
#if PQXX_VERSION_MAJOR < 7
    // A silent reconnection would lose the schema's lock and the search path.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    connection.inhibit_reactivation(true);
#pragma GCC diagnostic pop
#endif
  }

  Rows execute(const std::string& sql) {
    try {
      return to_rows(pqxx::nontransaction(connection).exec(sql));
    } catch (const pqxx::broken_connection& error) {
      throw_lost(error);
    } catch (const pqxx::serialization_failure& error) {
      // In 6.4 this and the next are no `sql_error`, and carry no SQLSTATE.
      throw SqlError(tidy(error.what()), "40001");
    } catch (const pqxx::deadlock_detected& error) {
      throw SqlError(tidy(error.what()), "40P01");
    } catch (const pqxx::insufficient_privilege& error) {
      // Nor does this.
      throw SqlError(tidy(error.what()), "42501");
    } catch (const pqxx::sql_error& error) {
      if (!connection.is_open()) throw_lost(error);
      throw SqlError(tidy(error.what()), error.sqlstate());
    } catch (const pqxx::failure& error) {
      if (!connection.is_open()) throw_lost(error);
      throw SqlError(tidy(error.what()), "");
    }
  }

  [[noreturn]] static void throw_lost(const std::exception& error) {
    throw ConnectionError("lost the connection to the server: " + tidy(error.what()));
  }

  pqxx::connection connection;
};

Session::Session(const Target& target, const Stop* stop) : stop_(stop) {
  reconnect(target);
}

void Session::reconnect(const Target& target) {
  try {
    state_ = std::make_unique<State>(target.conninfo());
  } catch (const pqxx::failure& error) {
    throw ConnectionError(
        fmt::format("cannot connect to {}: {}", target.name(), one_line(error.what())));
  }
}

Session::~Session() = default;

Rows Session::query(const std::string& sql) {
  if (stop_ == nullptr) return state_->execute(sql);
  stop_->throw_if_requested();
  const Stop::Callback on_stop(*stop_, [this] { cancel(); });
  try {
    return state_->execute(sql);
  } catch (const SqlError&) {
    stop_->throw_if_requested();
    throw;
  }
}

void Session::cancel() {
  try {
    state_->connection.cancel_query();
  } catch (const std::exception&) {
    // The statement then runs to its end, or fails with the connection.
  }
}

int Session::server_version() const {
  return state_->connection.server_version();
}

std::string Session::name() const {
  pqxx::connection& connection = state_->connection;
  return fmt::format("{}@{}:{}/{}", or_empty(connection.username()), host(), port(),
                     or_empty(connection.dbname()));
}

std::string Session::host() const {
  return or_empty(state_->connection.hostname());
}

std::string Session::port() const {
  return or_empty(state_->connection.port());
}

int Session::socket() const {
  return state_->connection.sock();
}

Transaction::Transaction(Session& session, const std::string& mode) : session_(session) {
  session.query("BEGIN " + mode);
}

Transaction::~Transaction() {
  try {
    if (open_) session_.state_->execute("ROLLBACK");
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
