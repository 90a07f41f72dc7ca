#pragma once

#include "pgconc/db/session.hpp"

namespace pgconc::db {

/// Finds the isolation level that a server really gives, which may not be the one that it shows.
/// It creates and changes nothing, but uses up a transaction ID for each level.
class LevelProbe {
 public:
  /// `session` is the one under test. `beside` leads to the same server, for a second connection.
  LevelProbe(Session& session, Target beside, const Stop& stop);

  /// The level that a transaction gets when it asks for `level`, both as SQL spells them.
  /// Throws `SqlError` if the server refuses.
  std::string in_effect(const std::string& level);

  /// Closes the second connection, and waits until its slot is free.
  void finish();

 private:
  std::string reported(const std::string& level);
  std::optional<bool> keeps_snapshot(const std::string& level);

  Session& session_;
  Target beside_;
  const Stop& stop_;
  std::optional<Session> other_;
  bool tells_effective_level_ = false;
  bool can_observe_ = true;
};

}  // namespace pgconc::db
