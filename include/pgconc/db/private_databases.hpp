#pragma once

#include "pgconc/db/schema.hpp"

namespace pgconc::db {

/// The databases that one pgconc makes on a server. Each has a name of a fixed form and is marked
/// by the statement that creates it, and only a database with both is ever dropped. While this
/// object lives it holds a lock, by which `drop_abandoned_databases` knows to leave them.
class PrivateDatabases {
 public:
  enum class Kind { original, clone };

  /// Only the lock is taken in the database of `home`. Throws `RunError`, as for a pooler or a role
  /// without CREATEDB, or `Interrupted`.
  PrivateDatabases(const Target& home, const Stop& stop);

  /// There may be several clones, which `number` tells apart.
  std::string name(Kind kind, std::size_t number = 0) const;
  /// To `home`, with the lock, even if the server has restarted.
  Session& session();
  /// Whether the latest `session` found that the server was not coming back.
  bool is_given_up() const { return session_->is_given_up(); }

  /// `options` are those of CREATE DATABASE. Other roles may not connect. Throws `SqlError`.
  void create(Kind kind, const std::string& options, std::size_t number = 0);
  /// Ends the connections to it, if it exists.
  void drop(Kind kind, std::size_t number = 0);
  /// All but the first.
  void drop_other_clones();

  /// Puts the clone in the place of the original, and ends the connections to it.
  void promote_clone();

  /// Drops `kinds` and the other clones even after a stop, and ends this object's use. Throws
  /// `RunError`.
  void finish(const std::vector<Kind>& kinds);

 private:
  std::uint64_t id_;
  std::unique_ptr<Session> session_;
  std::size_t clones_ = 1;      ///< no number is this high
  std::int64_t locked_in_ = 0;  ///< the generation of the connection that has the lock
};

struct AbandonedDatabases : Schema::Removal {
  Strings in_use;  ///< by a pgconc that is still running
};

/// Drops the private databases that the session's role owns, and no running pgconc does.
AbandonedDatabases drop_abandoned_databases(Session& session);

}  // namespace pgconc::db
