#include "prepared_query.hpp"

#include <fmt/core.h>

namespace pgconc::observe {
namespace {

/// Behind a pooler in transaction mode, the backend and its statements are other clients' too.
bool has_own_backend(db::Session& session) {
  return session.pooling() != pq::Pooling::transaction;
}

}  // namespace

void PreparedQuery::forget_all(db::Session& session) {
  if (has_own_backend(session)) session.query("DEALLOCATE ALL");
}

PreparedQuery::PreparedQuery(db::Session& session, const std::string& name, const std::string& sql)
    : session_(session), command_(sql) {
  if (has_own_backend(session)) {
    session.query(fmt::format("PREPARE pgconc_{} AS {}", name, sql));
    command_ = "EXECUTE pgconc_" + name;
  }
  run();
}

}  // namespace pgconc::observe
