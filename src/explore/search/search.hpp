#pragma once

#include <atomic>

#include "collisions.hpp"
#include "group_search.hpp"

namespace pgconc::explore {

/// One member for each script of a mix.
using Assignment = Members;

/// How far an assignment has been searched.
struct Coverage {
  std::int64_t schedules = 0;
  std::int64_t aborts = 0;        ///< schedules in which the server aborted a transaction
  std::int64_t transactions = 0;  ///< the most in one schedule
  std::size_t passes = 0;         ///< that are complete
};

/// Searches in passes of growing effort, and remembers what each group of members has shown. So
/// an assignment costs only the groups that no other has had. Throws what `Crew` does.
class Search {
 public:
  /// The references must outlive it.
  Search(Crew& crew, const TrialSource& source, const SearchPlan& plan, std::uint64_t seed,
         std::int64_t transactions)
      : crew_(crew), source_(source), plan_(plan), seed_(seed), most_transactions_(transactions) {}

  /// The most transactions of which so many passes have played split schedules; 0 for none.
  std::int64_t transactions_covered(std::size_t count) const;

  /// Takes them through one pass side by side, so that all have got as far when time runs out.
  void examine(const std::vector<Assignment>& assignments, std::size_t pass);
  /// Takes it through the first `count` passes. False as soon as it shows an anomaly.
  bool verify(const Assignment& assignment, std::size_t count);
  /// Likewise for the groups with one of `programs`, and any race of theirs that meets `objection`.
  bool verify_part(const Assignment& assignment, std::size_t count, const Programs& programs,
                   const Objection& objection);

  /// Those whose members are all among the assignment's, in the order in which they were found. The
  /// migration counts as one of them.
  std::vector<const Race*> races_of(const Assignment& assignment) const;
  std::vector<const Race*> races_of(const Assignment& assignment, Race::Kind kind) const;
  std::size_t race_count() const { return yield_.races.all().size(); }
  bool has_anomaly(const Assignment& assignment) const;

  /// Those that could conflict, as positions.
  std::vector<Order> pairs_of(const Assignment& assignment) const;
  /// Whether it has had its first trial, or needs none.
  bool has_played(Members group) const;
  bool has_completed(Race::Origin part) const;
  /// For showing progress: about how many pairs have had their first trial, at any level.
  std::int64_t pairs_begun() const { return pairs_begun_; }
  Coverage coverage_of(const Assignment& assignment) const;

 private:
  using Job = std::function<void(GroupSearch&, const Yield& own)>;

  bool run(const std::vector<Job>& jobs, const Objection& objection, bool overlap);
  NumberedTrials trials_for(const Members& group, std::size_t pass) const;
  Job job_for(const std::vector<Members>& groups, std::size_t pass, const NumberedTrials& trials);
  bool run_pass(const std::vector<Assignment>& assignments, std::size_t number,
                const Programs& programs, const Objection& objection);
  bool replay_known(const Assignment& assignment, const Programs& programs,
                    const Objection& objection);

  Crew& crew_;
  const TrialSource& source_;
  const SearchPlan& plan_;
  std::uint64_t seed_;
  std::size_t most_transactions_;
  std::size_t glances_ = plan_.first_glances;  ///< in the next batch
  Yield yield_;
  std::map<Assignment, std::size_t> passes_;
  std::set<std::pair<std::size_t, Members>> replayed_;  ///< a race's number, with other members
  std::atomic<std::int64_t> pairs_begun_ = 0;
};

}  // namespace pgconc::explore
