#pragma once

#include "candidates.hpp"
#include "lowest.hpp"

namespace pgconc::explore {

/// Looks for edits that remove races, and makes programs of them.
class Fixer {
 public:
  Fixer(Scripts& scripts, Crew& crew, Search& search, Collisions& collisions)
      : scripts_(scripts), crew_(crew), search_(search), collisions_(collisions) {}

  /// A transaction around each script that has none, and has a part in one of the anomalies.
  Edits transactions_for(const std::vector<const Race*>& anomalies);
  /// `base`, and row locks that each make one of the anomalies of `assignment` go away.
  Edits with_locks(Edits base, const Assignment& assignment);

  /// Adds a remedy of each kind that removes that cause from the assignment and brings no other.
  void add_remedies(const Cause& cause, const Assignment& assignment,
                    std::vector<results::Remedy>& remedies);

  /// The members with the edited programs in place of the user's.
  Members edited(Members members, const Edits& edits);
  std::vector<results::Fix> fixes_of(const Edits& edits) const;

 private:
  struct Version {
    std::size_t program;
    results::Fix fix;
  };

  std::optional<std::size_t> version_of(std::size_t original, const Edit& edit);
  bool changes_nothing_else(const Edits& edits, const Race& race);
  bool passes(const Edits& edits, const Members& members, const Race& race,
              const Objection& objection);
  std::optional<Edits> cure(const Race& race, const Edits& base, Candidates candidates,
                            const Objection& objection);
  results::Remedy remedy_of(const Edits& edits, const Assignment& assignment);

  Scripts& scripts_;
  Crew& crew_;
  Search& search_;
  Collisions& collisions_;
  /// Nothing for an edit that does not fit, or that the server refuses.
  std::map<std::pair<std::size_t, Edit>, std::optional<Version>> versions_;
};

}  // namespace pgconc::explore
