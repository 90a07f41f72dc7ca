#include "pgconc/db/abilities.hpp"

#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::db {

std::optional<Rows> query_if_supported(Session& session, const std::string& sql) {
  try {
    return session.query(sql);
  } catch (const SqlError& error) {
    // A timeout or a shortage says nothing of what the server can do.
    constexpr std::string_view passing[] = {sqlstate::classes::connection_exception,
                                            sqlstate::classes::transaction_rollback,
                                            sqlstate::classes::insufficient_resources,
                                            sqlstate::classes::object_not_in_prerequisite_state,
                                            sqlstate::classes::operator_intervention};
    if (contains(passing, error.sqlstate().substr(0, 2))) throw;
    return std::nullopt;
  }
}

Records records_if_supported(Session& session, const std::string& sql) {
  return records_of(query_if_supported(session, sql).value_or(Rows()));
}

bool has_advisory_locks(Session& session) {
  return query_if_supported(session, "SELECT pg_try_advisory_xact_lock_shared(0)").has_value();
}

bool has_object_catalogs(Session& session) {
  return query_if_supported(session,
                            "SELECT 1 FROM pg_depend d, pg_description, "
                            "pg_identify_object(d.classid, d.objid, 0) LIMIT 0")
      .has_value();
}

bool has_generic_plans(Session& session) {
  return query_if_supported(session, "SHOW plan_cache_mode").has_value();
}

Strings missing_abilities(Session& session) {
  Strings sentences;
  if (!has_advisory_locks(session)) {
    sentences.emplace_back(
        "The server has no advisory locks, so pgconc cannot stop a second pgconc from using the "
        "same schema.");
  }
  if (!has_object_catalogs(session)) {
    sentences.emplace_back(
        "The server cannot list objects and their comments, so pgconc removes what it remembers "
        "creating. If any objects remain after this job, pgconc drop cannot find them. Drop them "
        "yourself.");
  }
  if (!has_generic_plans(session)) {
    sentences.emplace_back(
        "The server has no plan_cache_mode, so pgconc does not check that plans use an index.");
  }
  return sentences;
}

}  // namespace pgconc::db
