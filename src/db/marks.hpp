#pragma once

#include <set>

#include "pgconc/db/schema.hpp"

namespace pgconc::db {

/// The comment that makes an object pgconc's.
std::string mark_of(std::string_view group);

/// Knows which of a schema's objects are pgconc's, by their comments, and drops those alone.
class Marks {
 public:
  Marks(Session& session, std::string schema) : session_(session), schema_(std::move(schema)) {}

  /// Creates and marks the schema, unless it exists. Throws `RunError`.
  void provide_schema();

  /// Of every schema's objects, so that a table moved in from another is not taken for a new one.
  std::set<std::string> all_keys();
  /// Marks those that `before`, from `all_keys` in the same snapshot, does not hold.
  void mark_new(const std::string& group, const std::set<std::string>& before);

  /// As SQL.
  Strings tables_of(const std::string& group);

  /// Whether the group has yet to be built, and someone else has objects in the schema.
  bool may_clash(const std::string& group);

  /// With no group, all of them, and the schema if pgconc created it.
  Schema::Removal drop(const std::optional<std::string>& group);

 private:
  struct Object {
    std::string key;   ///< its catalog and its number there
    std::string type;  ///< as DROP spells it
    std::string identity;
    std::string comment;
  };

  std::vector<Object> objects();
  std::vector<Object> owned(const std::optional<std::string>& group);
  Schema::Removal drop_objects(std::vector<Object> remaining);
  std::optional<std::string> try_drop(const std::string& type, const Strings& identities);

  Session& session_;
  std::string schema_;
};

}  // namespace pgconc::db
