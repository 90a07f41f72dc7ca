#pragma once

#include "pgconc/results/conflicts.hpp"
#include "solo_play.hpp"

namespace pgconc::bench {

/// One script of a mix: what it does alone, and how much of the load it was.
struct PlayedScript {
  std::vector<SoloPlay> plays;  ///< none unless it is serializable
  double rate = 0;              ///< attempts a millisecond
  double length_ms = 0;         ///< of one, while it has a connection
  double retry_share = 0;       ///< of its attempts
  bool only_reads = false;
};

struct PlayedMix {
  std::vector<PlayedScript> scripts;
  std::map<std::int64_t, PlayedRelation> relations;
  bool may_write = false;        ///< as `SoloGuard` says
  bool needs_users_own = false;  ///< tables or sequences
  bool hides_locks = false;      ///< as some play does
  Strings places;                ///< of each statement, as "checkout.sql:5"
};

/// A script's predicate lock, and a write that it may cover.
struct Dependency {
  results::ConflictPair pair;
  std::size_t reader = 0;  ///< these two are scripts
  std::size_t writer = 0;
  std::size_t statement = 0;  ///< the reader's
  std::int64_t relation = 0;
  double chance = 0;       ///< for two transactions that overlap
  double real_chance = 0;  ///< the same, if the lock covered only the rows that the statement needs
  bool is_mutual = false;  ///< the transaction writes what it reads, so two such make a cycle
};

/// Serializable fails a transaction that has a read/write dependency both in and out. This works
/// out how often that happens from the locks of solo plays, and so which locks are to blame.
class ConflictModel {
 public:
  explicit ConflictModel(PlayedMix mix);

  const PlayedMix& mix() const { return mix_; }

  /// Failures a millisecond, if these causes were gone. Only ratios of it mean much.
  double failures(const Strings& without = {}) const;

  /// The fewest causes whose removal would halve the failures. None if the rows are really shared.
  Strings needless_causes() const;

  /// Those of the causes, or of the same rows if there is none; the heaviest first.
  std::vector<Dependency> blamed(const Strings& causes) const;

  /// Whether these scripts would wait for safe snapshots no longer than the retries take now.
  bool gains_by_deferring(const std::set<std::size_t>& readers) const;

  /// The pairs that write the same rows, and so fail as concurrent updates; the likeliest first.
  std::vector<results::ConflictPair> shared_writes() const;

 private:
  double chance_without(const Dependency& dependency, const Strings& causes) const;
  double overlaps(std::size_t script, std::size_t other) const;

  PlayedMix mix_;
  std::vector<Dependency> dependencies_;
};

}  // namespace pgconc::bench
