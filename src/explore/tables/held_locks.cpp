#include "held_locks.hpp"

#include <fmt/core.h>

namespace pgconc::explore {

Footprint footprint_by_locks(db::Session& observer, int pid, bool may_lock_rows) {
  const db::Rows locks = observer.query(fmt::format(R"(
      SELECT mode, relkind = 'S', c.oid::regclass,
        (SELECT relname FROM pg_class WHERE oid = coalesce(pg_partition_root(c.oid), c.oid))
      FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation
      WHERE pid = {} AND (locktype = 'advisory'
        OR locktype = 'relation' AND mode <> 'SIReadLock' AND relation >= 16384
          AND relkind IN ('r', 'p', 'm', 'S') AND relpersistence <> 't'
          AND relnamespace <> 'pgconc_explore'::regnamespace))",
                                                    pid));
  Footprint footprint;
  for (std::size_t i = 0; i < locks.rows.size(); ++i) {
    const std::string mode = locks.text(i);
    const std::string table = locks.rows[i][3].value_or(advisory_locks);
    if (locks.is_true(i, 1)) {
      footprint.sequences.insert(locks.text(i, 2));
    } else if (mode == "AccessShareLock" || (mode == "RowShareLock" && !may_lock_rows)) {
      footprint.reads.insert(table);
    } else {
      footprint.writes.insert(table);
      if (mode != "RowExclusiveLock") footprint.locks.insert(table);
    }
  }
  return footprint;
}

}  // namespace pgconc::explore
