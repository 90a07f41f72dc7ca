#pragma once

#include "pgconc/base/text.hpp"
#include "pgconc/engine/connection.hpp"

/// The SQL that applies a cell's settings, and the statements that would defeat it.
namespace pgconc::engine {

using EndpointSettings = decltype(Endpoint::settings);

/// One statement that applies them to the session.
std::string session_settings(pg_conn* connection, const EndpointSettings& settings);

/// One statement that shows them.
std::string settings_query(pg_conn* connection, const EndpointSettings& settings);

/// A statement for each, to the same effect in the current transaction alone. None takes a
/// snapshot, so a script may still choose a level of its own, or lock a table first.
Strings local_settings(pg_conn* connection, const EndpointSettings& settings);

inline bool resets_settings(const WorkloadStatement& statement) {
  return !statement.parts.empty() && statement.parts.back().resets_settings;
}

inline bool names_prepared_transaction(const sql::Statement& part) {
  return part.role == sql::Role::prepare || part.role == sql::Role::commit_prepared ||
         part.role == sql::Role::rollback_prepared;
}

/// Throws `RunError` if, behind such a pooler, some of `statement` would lack the settings, or it
/// would leave something to the pooler's other clients.
void check_poolable(const WorkloadStatement& statement, pq::Pooling pooling);

/// A user's text as an SQL string. Throws `RunError`.
std::string literal(pg_conn* connection, std::string_view text);

/// A BEGIN names its level itself.
inline bool has_own_setting(const WorkloadStatement& statement) {
  return !statement.own_setting.empty() && !delimits(statement.role());
}

}  // namespace pgconc::engine
