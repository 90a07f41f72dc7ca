#pragma once

#include "../server/script_player.hpp"
#include "edits.hpp"
#include "lowest.hpp"

namespace pgconc::explore {

/// For each of the user's programs that is changed.
using Edits = std::map<std::size_t, Edit>;

/// Looks for edits that cure anomalies, and makes programs of them.
class Fixer {
 public:
  Fixer(ScriptPlayer& player, Search& search, Collisions& collisions)
      : player_(player), search_(search), collisions_(collisions) {}

  /// A transaction around each script that has none, and has a part in one of the anomalies.
  Edits transactions_for(const std::vector<const Race*>& anomalies);
  /// `base`, and row locks that each make one of the anomalies of `assignment` go away.
  Edits with_locks(Edits base, const Assignment& assignment);

  /// The members with the edited programs in place of the user's.
  Members edited(Members members, const Edits& edits);
  std::vector<results::Fix> fixes_of(const Edits& edits) const;

 private:
  struct Version {
    std::size_t program;
    results::Fix fix;
  };

  std::optional<std::size_t> version_of(std::size_t original, const Edit& edit);
  std::vector<Edits> locks_for(const Race& anomaly, const Edits& base) const;
  bool cures(const Edits& edits, const Race& anomaly);

  ScriptPlayer& player_;
  Search& search_;
  Collisions& collisions_;
  /// Nothing for an edit that does not fit, or that the server refuses.
  std::map<std::pair<std::size_t, Edit>, std::optional<Version>> versions_;
};

}  // namespace pgconc::explore
