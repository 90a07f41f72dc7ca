#pragma once

#include "pgconc/db/schema.hpp"

/// Questions about a pooler. None leaves anything behind on its backends.
namespace pgconc::db {

/// "session" or "transaction"; empty for none.
std::string to_text(pq::Pooling pooling);

/// Of the pooler between two connections to the same target. Throws `RunError` if it allows no
/// transactions.
pq::Pooling find_pooling(Session& first, Session& second);

/// Whether a pooler in transaction mode carries named statements from one backend to the next.
/// Throws `RunError` or `Interrupted`.
bool carries_prepared_statements(const Target& target, const Stop& stop);

/// Throws the `RunError` that asks for --admin-dsn, since `what` needs a session.
[[noreturn]] void demand_admin_target(const std::string& what);

/// Does that for the first of `commands` that allows no transaction, or could outlast its own.
void check_poolable(const std::vector<FileCommand>& commands);

}  // namespace pgconc::db
