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

std::string session_settings(pg_conn* connection, const EndpointSettings& settings) {
  Strings calls;
  for (const auto& [name, value] : settings) {
    calls.push_back(fmt::format("pg_catalog.set_config({}, {}, false)", literal(connection, name),
                                literal(connection, value)));
  }
  return "SELECT " + join(calls, ", ");
}

std::string settings_query(pg_conn* connection, const EndpointSettings& settings) {
  Strings calls;
  for (const auto& entry : settings) {
    calls.push_back("pg_catalog.current_setting(" + literal(connection, entry.first) + ")");
  }
  return "SELECT " + join(calls, ", ");
}

Strings local_settings(pg_conn* connection, const EndpointSettings& settings) {
  // SET would take the whole of such a value for one name.
  constexpr std::string_view lists[] = {"search_path", "temp_tablespaces"};
  Strings statements;
  for (const auto& [given, value] : settings) {
    // A default comes too late for a transaction that has begun.
    const std::string name = replace_all(to_lower(given), "default_transaction_", "transaction_");
    Strings values = contains(lists, name) ? names_in(value) : Strings{value};
    for (std::string& each : values) each = literal(connection, each);
    statements.push_back(fmt::format(
        "SET LOCAL {} = {}", escaped(PQescapeIdentifier, connection, name), join(values, ", ")));
  }
  return statements;
}

void check_poolable(const WorkloadStatement& statement, pq::Pooling pooling) {
  const auto refuse = [&](std::string_view reason) {
    throw RunError(fmt::format("{}: behind a pooler in {} mode {}", statement.location.text(),
                               pooling == pq::Pooling::session ? "session" : "transaction",
                               reason));
  };
  for (const sql::Statement& part : statement.parts) {
    const bool is_last = &part == &statement.parts.back();
    if (pooling == pq::Pooling::session && part.resets_settings && !is_last)
      refuse("the statements joined to this RESET would lack the cell's settings");
    if (pooling != pq::Pooling::transaction) continue;
    if (part.chains || (ends_block(part.role) && !is_last))
      refuse("a transaction that begins inside this statement would lack the cell's settings");
    if (names_prepared_transaction(part))
      refuse("the second phase of a two-phase commit cannot be given the cell's settings");
    if (part.outlasts_transaction)
      refuse("this would outlast its transaction, and pass to the pooler's other clients");
  }
}

std::string literal(pg_conn* connection, std::string_view text) {
  return escaped(PQescapeLiteral, connection, text);
}

}  // namespace pgconc::engine
