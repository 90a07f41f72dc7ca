#pragma once

#include "pgconc/db/session.hpp"

namespace pgconc::observe {

/// A query that is polled while the clock runs. Parsing and planning it would cost the server under
/// test more than running it does, so that is done once, before. All calls throw as
/// `db::Session::query` does.
class PreparedQuery {
 public:
  /// Frees the names of all that `session` has.
  static void forget_all(db::Session& session);

  /// Also runs it once, which plans it and warms the server's caches.
  PreparedQuery(db::Session& session, const std::string& name, const std::string& sql);

  db::Rows run() const { return session_.query(command_); }

 private:
  db::Session& session_;
  std::string command_;
};

}  // namespace pgconc::observe
