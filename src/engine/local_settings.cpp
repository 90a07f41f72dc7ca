#include "local_settings.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "pgconc/base/error.hpp"

namespace pgconc::engine {
namespace {

std::string escaped(decltype(&PQescapeLiteral) escape, PGconn* connection, std::string_view text) {
  const std::unique_ptr<char, decltype(&PQfreemem)> result(
      escape(connection, text.data(), text.size()), PQfreemem);
  if (!result) throw RunError(one_line(PQerrorMessage(connection)));
  return result.get();
}

/// The names in a list such as `"My app", public`.
Strings names_in(std::string_view list) {
  Strings names(1);
  bool quoted = false;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::string_view character = list.substr(i, 1);
    if (quoted && list.substr(i, 2) == "\"\"") {
      names.back() += list[i++];
    } else if (character == "\"") {
      quoted = !quoted;
    } else if (quoted) {
      names.back() += character;
    } else if (character == ",") {
      names.emplace_back();
    } else {
      names.back() += to_lower(trim(character));
    }
  }
  return names;
}

}  // namespace

std::string session_settings(pg_conn* connection, const Settings& settings) {
  Strings calls;
  for (const auto& [name, value] : settings) {
    calls.push_back(fmt::format("pg_catalog.set_config({}, {}, false)",
                                escaped(PQescapeLiteral, connection, name),
                                escaped(PQescapeLiteral, connection, value)));
  }
  return "SELECT " + join(calls, ", ");
}

Strings local_settings(pg_conn* connection, const Settings& settings) {
  // SET would take the whole of such a value for one name.
  constexpr std::string_view lists[] = {"search_path", "temp_tablespaces"};
  Strings statements;
  for (const auto& [given, value] : settings) {
    // A default comes too late for a transaction that has begun.
    const std::string name = replace_all(to_lower(given), "default_transaction_", "transaction_");
    Strings values = contains(lists, name) ? names_in(value) : Strings{value};
    for (std::string& each : values) each = escaped(PQescapeLiteral, connection, each);
    statements.push_back(fmt::format(
        "SET LOCAL {} = {}", escaped(PQescapeIdentifier, connection, name), join(values, ", ")));
  }
  return statements;
}

void check_poolable(const Statement& statement) {
  const auto refuse = [&](std::string_view reason) {
    throw RunError(
        fmt::format("{}: behind a pooler in transaction mode {}", statement.where, reason));
  };
  if (link::may_span_transactions(statement.sql))
    refuse("a transaction that begins inside this statement would lack the cell's settings");
  if (link::may_outlast_transaction(statement.sql))
    refuse("this would outlast its transaction, and pass to the pooler's other clients");
}

}  // namespace pgconc::engine
