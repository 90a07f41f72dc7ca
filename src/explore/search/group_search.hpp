#pragma once

#include "crew.hpp"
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
  std::uint64_t rough = 0;  ///< a bit for each trial with a suspect, or with friction
  /// The splits that need no further play: the trial, who pauses, and after how many
  /// moves.
  std::set<std::array<std::size_t, 3>> splits;
};

/// What some part of a search has yielded.
struct Yield {
  Races races;
  std::map<Members, GroupProgress> groups;  ///< by their sorted members
};

/// Those of one pass, by their places among all the trials of a group.
using NumberedTrials = std::map<std::size_t, Trial>;

/// Whether a race is one that ends the search at hand.
using Objection = std::function<bool(const Race&)>;

/// One job of a search. It throws what `Judge` does, and `own` then has what was found so far.
class GroupSearch {
 public:
  /// All must outlive it. `objection` may be empty.
  GroupSearch(Judge& judge, const Yield& earlier, Yield& own, const Objection& objection)
      : judge_(judge), earlier_(earlier), own_(own), objection_(objection) {}

  /// Takes a sorted group through these trials of that pass. They may have been made for other
  /// levels. `lower` is the group at the level before, if there is one.
  void examine(const Members& group, const Members& lower, const SearchPlan& plan,
               std::size_t number, const NumberedTrials& trials, std::uint64_t seed);
  /// Plays one schedule, and follows up what it shows.
  Play play(const Trial& trial, const Schedule& schedule);
  /// The same for each split of a trial, until there is an objection.
  void play_all_splits(const Trial& trial);

  bool has_objection() const { return has_objection_; }

 private:
  /// The search of one trial.
  struct Visit {
    std::optional<Race::Origin> origin;
    bool is_hurried = false;  ///< it follows up only new causes, and no stale read
    int deferred = 0;
    bool has_suspect = false;
  };

  GroupProgress progress_of(const Members& group) const;
  Play play(const Trial& trial, const Schedule& schedule, Visit& visit);
  void follow_up(const Race& suspect, Visit& visit);

  Judge& judge_;
  const Yield& earlier_;
  Yield& own_;
  const Objection& objection_;
  bool has_objection_ = false;
};

}  // namespace pgconc::explore
