#pragma once

#include "pgconc/db/session.hpp"

/// What a server that only speaks PostgreSQL's protocol may lack. Ask outside a transaction.
namespace pgconc::db {

/// Nothing if the server does not know or support something in `sql`. Other errors are thrown.
std::optional<Rows> query_if_supported(Session& session, const std::string& sql);

/// Likewise, but with no rows then.
Records records_if_supported(Session& session, const std::string& sql);

bool has_advisory_locks(Session& session);

/// Whether it can list a schema's objects with their comments, by which pgconc knows its own.
bool has_object_catalogs(Session& session);

bool has_generic_plans(Session& session);

/// For each of those that it lacks, a sentence on what pgconc does without.
Strings missing_abilities(Session& session);

}  // namespace pgconc::db
