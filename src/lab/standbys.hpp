#pragma once

#include <deque>

#include "cluster_folder.hpp"

namespace pgconc::lab {

/// The streaming standbys of a throwaway cluster. Each begins as a fresh copy: holding WAL for one
/// that is stopped would change how the primary writes its own. A `primary` is a session on it.
class Standbys {
 public:
  explicit Standbys(const ClusterFolder& home) : home_(home) {}

  std::int64_t count() const { return static_cast<std::int64_t>(servers_.size()); }

  /// Copies the primary, and starts the copy. Throws `RunError` or `Interrupted`.
  void add(const Stop& stop);
  /// Removes all but the first `count`, with their files.
  void keep(std::int64_t count);
  /// Only for those that stream: the signal would kill one that has just started.
  void reload();

  /// Once the primary is gone: promotes the one that has received the most, and ends the others.
  /// Returns its port. Throws `RunError` or `Interrupted`, as does the next.
  int promote(const db::Target& primary, const Stop& stop);
  bool has_promoted() const { return promoted_ > 0; }
  /// Shuts that one down, puts its files in place of those of `server`, and removes the others.
  void hand_over(const std::string& server, const Stop& stop);

  /// Under which every commit waits for all of them.
  Configuration settings() const;

  bool are_synchronous(db::Session& primary) const;

  /// These throw `RunError` if a standby ends first, or `Interrupted`.
  void await_synchronous(db::Session& primary, const Stop& stop);
  void await_replay(db::Session& primary, const Stop& stop);

 private:
  bool all_meet(db::Session& primary, const std::string& condition) const;
  void await_all(db::Session& primary, const std::string& condition, const Stop& stop);

  const ClusterFolder& home_;
  std::deque<Process> servers_;
  std::int64_t promoted_ = 0;  ///< its number, from 1
};

}  // namespace pgconc::lab
