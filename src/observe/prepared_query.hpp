#pragma once

#include "pgconc/db/session.hpp"

namespace pgconc::observe {

/// A query that is polled while the clock runs. Parsing and planning it would cost the server under
/// test more than running it does, so that is done once, before. All calls throw as
/// `db::Session::query` does.
class PreparedQuery {
 public:
  /// Frees the names of all that `session` has.
  static void forget_all(db::Session& session) {
    if (has_own_backend(session)) session.query("DEALLOCATE ALL");
  }

  /// Also runs it once, which plans it and warms the server's caches.
  PreparedQuery(db::Session& session, const std::string& name, const std::string& sql)
      : session_(session), command_(has_own_backend(session) ? "EXECUTE pgconc_" + name : sql) {
    if (has_own_backend(session)) session.query("PREPARE pgconc_" + name + " AS " + sql);
    run();
  }

  db::Records run() const { return session_.records(command_); }

 private:
  /// Behind a pooler in transaction mode, the backend and its statements are other clients' too.
  static bool has_own_backend(db::Session& session) {
    return session.pooling() != pq::Pooling::transaction;
  }

  db::Session& session_;
  std::string command_;
};

}  // namespace pgconc::observe
