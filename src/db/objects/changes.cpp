#include "changes.hpp"

namespace pgconc::db {
namespace {

template <typename Predicate>
bool any_parent(const CatalogEntry& entry, const Predicate& holds) {
  return any_of(entry.parents, holds);
}

/// A partition goes with its parent, but may have another owner.
bool stands_alone(const CatalogEntry& entry) {
  return entry.is_table() && !entry.internal;
}

/// Whether it is one of `wholes`, or a part of one.
bool belongs_to(const Inventory& inventory, const ObjectKey& key, const ObjectKeys& wholes) {
  if (wholes.count(key) > 0) return true;
  const auto entry = inventory.find(key);
  return entry != inventory.end() && !stands_alone(entry->second) &&
         any_parent(entry->second,
                    [&](const ObjectKey& parent) { return belongs_to(inventory, parent, wholes); });
}

/// What a user would say has changed, when this has: a column's table, or a rule's view.
ObjectKey whole_of(const Inventory& inventory, const ObjectKey& key) {
  const CatalogEntry& entry = inventory.at(key);
  const bool is_part = entry.is_column() || (entry.internal && !entry.is_table());
  return is_part && entry.kind != 'S' && !entry.parents.empty()
             ? whole_of(inventory, entry.parents.front())
             : key;
}

class InventoryDiff {
 public:
  InventoryDiff(const Inventory& before, const Inventory& after, const Marked& marked,
                const ObjectKeys& named)
      : before_(before), after_(after), marked_(marked), named_(named) {
    for (const auto& [key, entry] : after) {
      if (before.count(key) == 0 || belongs_to(before, key, marked.by_setup)) setups_.insert(key);
    }
  }

  ObjectChanges changes(const ObjectKeys& locked_for_writing) {
    for (const auto& [key, entry] : before_) {
      if (!is_users(key)) continue;
      const auto now = after_.find(key);
      now == after_.end() ? note_dropped(key, entry) : note_kept(key, entry, now->second);
    }
    for (const ObjectKey& key : setups_) note_setups(key, after_.at(key));
    for (const ObjectKey& key : locked_for_writing) {
      // One that neither inventory has was made by another session meanwhile.
      const bool is_dropped = before_.count(key) > 0 && after_.count(key) == 0;
      if (is_users(key) && !is_dropped) changes_.written.insert(key);
    }
    for (const ObjectKey& key : changes_.rewritten) {
      changes_.altered.erase(key);
      changes_.written.erase(key);
    }
    return std::move(changes_);
  }

 private:
  bool is_users(const ObjectKey& key) const {
    return setups_.count(key) == 0 && !belongs_to(before_, key, marked_.all);
  }

  bool is_lost(const ObjectKey& key) const { return after_.count(key) == 0 && is_users(key); }

  bool is_dropped_by_name(const ObjectKey& key) const {
    return is_lost(key) &&
           (named_.count(key) > 0 || any_parent(before_.at(key), [&](const ObjectKey& parent) {
              return is_dropped_by_name(parent);
            }));
  }

  void note_dropped(const ObjectKey& key, const CatalogEntry& entry) {
    const bool goes_along =
        any_parent(entry, [&](const ObjectKey& parent) { return is_lost(parent); });
    if (is_dropped_by_name(key)) {
      if (!goes_along || entry.is_table()) changes_.dropped_by_name.insert(key);
    } else if (goes_along) {
      return;
    } else if (!entry.internal || entry.is_table() || entry.is_column() || entry.kind == 'S') {
      changes_.dropped.insert(key);
    } else {
      changes_.altered.insert(whole_of(before_, key));
    }
  }

  void note_kept(const ObjectKey& key, const CatalogEntry& then, const CatalogEntry& now) {
    const auto adopts = [&](const ObjectKey& parent) {
      return !is_users(parent) && !contains(then.parents, parent);
    };
    if (any_parent(now, adopts)) changes_.adopted.insert(key);
    if (then.file != now.file && (now.is_table() || now.kind == 'm')) {
      changes_.rewritten.insert(key);
    } else if (then.file != now.file && now.kind == 'i' && then.name == now.name) {
      // An index is built anew with its table, and holds the same.
    } else if (then.version != now.version || then.parents.size() != now.parents.size()) {
      changes_.altered.insert(whole_of(after_, key));
    }
  }

  void note_setups(const ObjectKey& key, const CatalogEntry& entry) {
    const bool is_part =
        any_parent(entry, [&](const ObjectKey& parent) { return !is_users(parent); });
    if (!entry.internal && (!is_part || stands_alone(entry))) changes_.to_mark.insert(key);
    if (before_.count(key) > 0) return;
    if (entry.internal && is_part) {
      // A foreign key puts triggers on the table that it refers to.
      if (!entry.table.empty() && is_users(entry.table))
        changes_.added.emplace(entry.parents.front(), entry.table);
      return;
    }
    for (const ObjectKey& parent : entry.parents) {
      if (!is_users(parent)) continue;
      if (entry.internal) {
        changes_.altered.insert(whole_of(after_, parent));
      } else {
        changes_.added.emplace(key, whole_of(after_, parent));
      }
    }
  }

  const Inventory& before_;
  const Inventory& after_;
  const Marked& marked_;
  const ObjectKeys& named_;
  ObjectKeys setups_;  ///< of `after_`: what is new, and what was the set-up's already
  ObjectChanges changes_;
};

}  // namespace

ObjectChanges compare(const Inventory& before, const Inventory& after, const Marked& marked,
                      const ObjectKeys& named, const ObjectKeys& locked_for_writing) {
  return InventoryDiff(before, after, marked, named).changes(locked_for_writing);
}

}  // namespace pgconc::db
