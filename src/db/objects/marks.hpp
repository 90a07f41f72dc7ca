#pragma once

#include "changes.hpp"
#include "pgconc/db/schema.hpp"
#include "pgconc/sql/facts.hpp"

namespace pgconc::db {

/// Whether it is the comment that makes an object in pgconc's schema its own.
bool is_mark(std::string_view comment);

/// An SQL expression for the relation's number, or NULL.
std::string lookup(const sql::QualifiedName& name);

/// Knows which objects are pgconc's, by their comments, and drops those alone. The mark of an
/// object in the schema names its group. Only a user's set-up creates objects elsewhere; their
/// marks name the schema, and the object itself, since CREATE TABLE ... LIKE copies comments.
class Marks {
 public:
  struct Object {
    ObjectKey key;
    std::string type;  ///< as DROP spells it
    std::string identity;
    std::string comment;
  };
  using Groups = std::set<std::string>;

  /// `setup_group` is that of the user's set-up which is to run, if one is.
  Marks(Session& session, std::string schema, std::string setup_group = users_group)
      : session_(session), schema_(std::move(schema)), setup_group_(std::move(setup_group)) {}

  /// For these two, see `Schema`.
  void dedicate(const std::string& group, const Strings& tasks) { tasks_[group] = tasks; }
  std::vector<Schema::Member> members() const;

  /// Creates and marks the schema, unless it exists. Throws `RunError`.
  void provide_schema();

  /// Marks those in the schema that this transaction created, for a set-up that is trusted to do
  /// nothing else. `before` is from `keys_in_schema`, in the same snapshot.
  void mark_new(const std::string& group, const ObjectKeys& before);
  ObjectKeys keys_in_schema() const;

  /// Marks objects of any kind for the user's set-up, in a transaction. Returns those that take no
  /// comment.
  Strings mark(const ObjectKeys& keys, bool in_private_copy = false);
  Marked marked() const;
  /// An index of this name is pgconc's too.
  std::string name_of_unfinished_index() const;

  /// Of the relations whose numbers `query` selects, the user's that have one of these relkinds,
  /// each as "table public.t".
  Strings users_relations(const std::string& query, std::string_view kinds) const;

  /// As SQL.
  Strings tables_of(const std::string& group) const;

  /// Whether the group has yet to be built, and the user or a set-up of theirs has objects in the
  /// schema.
  bool may_clash(const std::string& group) const;

  Schema::Removal drop(const std::optional<Groups>& groups);
  /// With no groups, all of them. The schema goes too, if pgconc created it and no group is left.
  Schema::Removal drop_with_schema(const std::optional<Groups>& groups);

 private:
  std::vector<Object> objects(const std::string& query) const;
  std::vector<Object> in_schema() const;
  std::vector<Object> owned_elsewhere() const;
  std::vector<Object> owned(const std::optional<Groups>& groups) const;
  std::optional<Object> owned_schema() const;
  std::string mark_for_elsewhere(const Object& object, bool in_private_copy) const;

  Session& session_;
  std::string schema_;
  std::string setup_group_;
  std::map<std::string, Strings> tasks_;  ///< by group
};

/// Drops objects that are pgconc's, in whatever order works. It never cascades.
Schema::Removal drop_objects(Session& session, std::vector<Marks::Object> objects);

}  // namespace pgconc::db
