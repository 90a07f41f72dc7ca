
#include <fmt/core.h>

#include "created_objects.hpp"
#include "marks.hpp"

namespace pgconc::db {
namespace {

/// For the types that a plain DROP does not remove: a query for the statement that does, in which
/// {0} and {1} are the object's number and column. It gives no row once the object is gone.
const std::map<std::string, std::string>& special_removals() {
  static const std::map<std::string, std::string> queries = {
      {"column",
       "SELECT format('ALTER TABLE %s DROP COLUMN %I RESTRICT', attrelid::regclass, attname) "
       "FROM pg_attribute WHERE attrelid = {0} AND attnum = {1} AND NOT attisdropped"},
      {"constraint",
       "SELECT format('ALTER %s DROP CONSTRAINT %I RESTRICT', CASE conrelid WHEN 0 THEN 'DOMAIN ' "
       "|| contypid::regtype ELSE 'TABLE ' || conrelid::regclass END, conname) "
       "FROM pg_constraint WHERE oid = {0}"},
      {"large object", "SELECT 'SELECT lo_unlink({0})'"},
      {"server",
       "SELECT concat((SELECT string_agg(format('DROP USER MAPPING FOR %I SERVER %I;', usename, "
       "srvname), '') FROM pg_user_mappings WHERE srvid = {0}), format('DROP SERVER %I RESTRICT', "
       "srvname)) FROM pg_foreign_server WHERE oid = {0}"},
      // DROP OWNED is safe only while the role has nothing but privileges.
      {"role",
       "SELECT format(CASE WHEN (SELECT bool_and(deptype = 'a') FROM pg_shdepend WHERE refobjid = "
       "{0} AND refclassid = 'pg_authid'::regclass) THEN CASE WHEN pg_has_role(oid, 'USAGE') THEN "
       "'' ELSE 'GRANT %1$I TO CURRENT_USER; ' END || 'DROP OWNED BY %1$I RESTRICT; ' ELSE '' END "
       "|| 'DROP ROLE %1$I', rolname) FROM pg_roles WHERE oid = {0}"},
      {"subscription",
       "SELECT format('DROP SUBSCRIPTION %I', subname) FROM pg_subscription WHERE oid = {0}"},
  };
  return queries;
}

/// RESTRICT does not protect partitions: they go with their parent.
std::optional<std::string> foreign_partition(Session& session, const Marks::Object& table,
                                             const ObjectKeys& own) {
  const Records tree = session.records(
      fmt::format("SELECT concat_ws('/', 'pg_class'::regclass::oid, relid::oid, 0), relid, "
                  "obj_description(relid, 'pg_class') FROM pg_partition_tree(to_regclass({}))",
                  quote(table.identity)));
  for (const Record& row : tree) {
    if (own.count(row.text(0)) == 0 && !is_mark(row.text(2))) return row.text(1);
  }
  return std::nullopt;
}

/// `objects` are of one type. Returns the reason if it could not.
std::optional<std::string> try_drop(Session& session, const std::vector<Marks::Object>& objects,
                                    const ObjectKeys& own) {
  const std::string& type = objects.front().type;
  try {
    Strings identities;
    for (const Marks::Object& object : objects) {
      identities.push_back(object.identity);
      if (type != "table") continue;
      if (const std::optional<std::string> partition = foreign_partition(session, object, own))
        return fmt::format("its partition {} is not pgconc's", *partition);
    }
    std::string sql = fmt::format("DROP {} IF EXISTS {} RESTRICT", type, join(identities, ", "));
    if (const auto special = special_removals().find(type); special != special_removals().end()) {
      const Strings key = split(objects.front().key, '/');
      const Rows found =
          session.query(replace_all(replace_all(special->second, "{0}", key[1]), "{1}", key[2]));
      if (found.rows.empty()) return std::nullopt;
      sql = found.text();
    }
    session.query("SET LOCAL lock_timeout = '5s'; " + sql);
  } catch (const SqlError& error) {
    return reason_without_hint(error);
  }
  return std::nullopt;
}

}  // namespace

/// Objects of a type go together first, since tables may refer to each other in a circle; what
/// remains is tried singly, until a round drops nothing.
Schema::Removal drop_objects(Session& session, std::vector<Marks::Object> objects) {
  ObjectKeys own;
  for (const Marks::Object& object : objects) own.insert(object.key);
  Schema::Removal removal;
  for (bool progress = true; progress && !objects.empty();) {
    std::map<std::string, std::vector<Marks::Object>> by_type;
    for (const Marks::Object& object : objects) by_type[object.type].push_back(object);
    std::set<std::string> done;
    for (const auto& [type, alike] : by_type) {
      if (alike.size() > 1 && special_removals().count(type) == 0 && !try_drop(session, alike, own))
        done.insert(type);
    }
    removal.kept.clear();
    std::vector<Marks::Object> blocked;
    for (const Marks::Object& object : objects) {
      const std::string shown = object.type + " " + object.identity;
      const auto reason =
          done.count(object.type) > 0 ? std::nullopt : try_drop(session, {object}, own);
      if (reason) blocked.push_back(object);
      (reason ? removal.kept : removal.dropped)
          .push_back(reason ? fmt::format("{} ({})", shown, *reason) : shown);
    }
    progress = blocked.size() < objects.size();
    objects = std::move(blocked);
  }
  return removal;
}

}  // namespace pgconc::db
