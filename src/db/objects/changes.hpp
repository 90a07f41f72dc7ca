#pragma once

#include "inventory.hpp"

namespace pgconc::db {

/// The objects with pgconc's mark, when a transaction began.
struct Marked {
  ObjectKeys all;
  ObjectKeys by_setup;  ///< those of a user's set-up, and pgconc's schema
  ObjectKeys kept;      ///< those of other tasks, which count as the user's, and are not in `all`
};

/// What a transaction did. All but `to_mark` are the user's objects.
struct ObjectChanges {
  ObjectKeys to_mark;  ///< the set-up's, new or not, that go with no other of the set-up's

  ObjectKeys dropped;  ///< without those that went with another of them
  ObjectKeys dropped_by_name;
  ObjectKeys adopted;  ///< these would now be dropped with an object of pgconc's
  ObjectKeys rewritten;
  ObjectKeys altered;
  ObjectKeys written;                               ///< any relation that it locked for writing
  std::set<std::pair<ObjectKey, ObjectKey>> added;  ///< new objects, and what each is a part of
};

/// `named` are the objects that a DROP statement names with their schema.
ObjectChanges compare(const Inventory& before, const Inventory& after, const Marked& marked,
                      const ObjectKeys& named, const ObjectKeys& locked_for_writing);

}  // namespace pgconc::db
