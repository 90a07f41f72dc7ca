#pragma once

#include "../play/player.hpp"
#include "passes.hpp"

namespace pgconc::explore {

/// Visits each group that a pass is to play, as sorted positions in `members`, with repeats, until
/// that gives false. Position `members.size()` is the migration. Those of a group could conflict in
/// a cycle, as an anomaly or a deadlock needs.
void for_each_group(const Members& members, const Pass& pass, const Mix& mix,
                    const std::function<bool(const Order&)>& visit);

}  // namespace pgconc::explore
