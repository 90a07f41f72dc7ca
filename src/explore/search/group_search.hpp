#pragma once

#include "collisions.hpp"
#include "passes.hpp"
#include "races.hpp"

namespace pgconc::explore {

/// How far one group of members has been searched.
struct GroupProgress {
  bool has_had(Pass::Way way, std::size_t trial) const;
  void note(Pass::Way way, std::size_t trial);
  void add(const GroupProgress& other);

  std::int64_t schedules = 0;
  std::int64_t aborts = 0;  ///< schedules in which the server aborted a transaction
  std::array<std::uint64_t, Pass::way_count> trials{};  ///< a bit for each that is done
};

/// What some part of a search has yielded.
struct Yield {
  Races races;
  std::map<Members, GroupProgress> groups;  ///< by their sorted members
};

/// Whether a race is one that ends the search at hand.
using Objection = std::function<bool(const Race&)>;

/// One job of a search. It throws what `Judge` does, and `own` then has what was found so far.
class GroupSearch {
 public:
  /// All must outlive it. `objection` may be empty.
  GroupSearch(Judge& judge, const Yield& earlier, Yield& own, const Objection& objection)
      : judge_(judge), earlier_(earlier), own_(own), objection_(objection) {}

  /// Takes a sorted group through that pass, or through only one of its trials.
  void examine(const Members& group, std::size_t number, std::optional<std::size_t> trial,
               const Collisions& collisions, std::uint64_t seed);
  /// Plays one schedule, and follows up what it shows.
  Play play(const Trial& trial, const Schedule& schedule);
  /// The same for each split of a trial, until there is an objection.
  void play_all_splits(const Trial& trial);

  bool has_objection() const { return has_objection_; }

 private:
  void follow_up(const Race& suspect);

  Judge& judge_;
  const Yield& earlier_;
  Yield& own_;
  const Objection& objection_;
  bool has_objection_ = false;
  bool is_hurried_ = false;  ///< it follows up only new causes, and no stale read
  bool has_deferred_ = false;
  std::optional<Race::Origin> origin_;
};

}  // namespace pgconc::explore
