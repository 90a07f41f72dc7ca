#pragma once

#include "pgconc/base/text.hpp"
#include "pgconc/engine/connection.hpp"

/// The SQL that applies a cell's settings.
namespace pgconc::engine {

using Settings = decltype(Endpoint::settings);

/// One statement that applies them to the session.
std::string session_settings(pg_conn* connection, const Settings& settings);

/// A statement for each, to the same effect in the current transaction alone. None takes a
/// snapshot, so a script may still choose a level of its own, or lock a table first.
Strings local_settings(pg_conn* connection, const Settings& settings);

/// Throws `RunError` if, behind a pooler in transaction mode, `statement` would begin a transaction
/// that lacks the settings, or leave something to the pooler's other clients.
void check_poolable(const Statement& statement);

}  // namespace pgconc::engine
