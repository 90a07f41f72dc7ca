#pragma once

#include <deque>

#include "collisions.hpp"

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
/// an assignment costs only the groups that no other has had. Throws what `Player` does.
class Search {
 public:
  Search(Player& player, Judge& judge, Collisions& collisions, std::uint64_t seed,
         std::int64_t transactions)
      : player_(player),
        judge_(judge),
        collisions_(collisions),
        seed_(seed),
        most_transactions_(transactions) {}

  static std::size_t pass_count();
  /// The most transactions of which so many passes have played split schedules; 0 for none.
  std::int64_t transactions_covered(std::size_t count) const;

  /// Takes them through one pass side by side, so that all have got as far when time runs out.
  void examine(const std::vector<Assignment>& assignments, std::size_t pass);
  /// Takes it through the first `count` passes. False as soon as it shows an anomaly.
  bool verify(const Assignment& assignment, std::size_t count);

  /// Those whose members are all among the assignment's, in the order in which they were found.
  std::vector<const Race*> findings_of(const Assignment& assignment, Race::Kind kind) const;
  bool has_anomaly(const Assignment& assignment) const {
    return !findings_of(assignment, Race::Kind::anomaly).empty();
  }
  /// The programs that could conflict with that member, and that it was not played against.
  std::vector<std::size_t> unmet_partners(const Assignment& assignment, std::size_t position) const;
  Coverage coverage_of(const Assignment& assignment) const;

 private:
  struct Known {
    Race::Kind kind;
    Members members;  ///< sorted
    std::set<std::string> signature;
  };

  template <typename Visit>
  void for_each_group(const Assignment& assignment, std::size_t size, const Visit& visit);
  void replay_known(const Assignment& assignment);
  void examine_group(const Members& group, std::size_t number, bool until_anomaly);
  bool holds_anomaly(const Members& group, std::size_t below_size) const;
  Known known_of(const Race& finding) const;
  bool is_known(const Race& finding) const;
  void follow_up(const Race& suspect);

  Player& player_;
  Judge& judge_;
  Collisions& collisions_;
  std::uint64_t seed_;
  std::size_t most_transactions_;
  std::map<Members, Coverage> groups_;
  std::set<std::pair<Members, std::size_t>> done_;  ///< groups, with a pass
  std::map<Assignment, std::size_t> passes_;
  std::map<Assignment, std::size_t> replayed_;  ///< how many of the findings
  std::deque<Race> findings_;
  std::vector<Known> known_;
};

}  // namespace pgconc::explore
