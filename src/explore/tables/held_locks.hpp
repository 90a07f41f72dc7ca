#pragma once

#include "../play/footprint.hpp"

namespace pgconc::explore {

/// What the open transaction of that backend has touched so far, by its locks. They show it through
/// views, routines, triggers and partitions. A foreign key's check takes the same lock on a table
/// as FOR UPDATE does, which counts as a read unless the transaction `may_lock_rows`.
Footprint footprint_by_locks(db::Session& observer, int pid, bool may_lock_rows);

}  // namespace pgconc::explore
