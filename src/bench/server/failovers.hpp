#pragma once

#include "pgconc/db/session.hpp"

namespace pgconc::bench {

/// Follows the session that sets up and checks, as it goes from one server to another.
class Failovers {
 public:
  /// Throws `RunError`, as does `look`.
  Failovers(db::Session& session, Strings& notes);

  /// Whether the session is on another server than at the last look. A note says so, and tells of
  /// a promotion.
  bool look();
  /// After a change of server that pgconc made itself, which needs no note.
  void start_anew();

  /// Whether there has been either.
  bool any() const { return any_; }
  const pq::Server& server() const { return last_.server; }
  /// Those that the server had when it was first seen, or was promoted.
  const Strings& standbys() const { return standbys_; }

 private:
  struct Sighting {
    pq::Server server;
    std::string name;
    std::string system;  ///< the identifier that a primary shares with its standbys; may be empty
    bool is_standby = false;
  };

  Sighting sight() const;
  std::string describe_move(const Sighting& now) const;

  db::Session& session_;
  Strings& notes_;
  Sighting last_;
  Strings standbys_;
  bool any_ = false;
};

}  // namespace pgconc::bench
