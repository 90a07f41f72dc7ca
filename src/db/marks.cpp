#include "marks.hpp"

#include <fmt/core.h>

#include <map>

#include "ledger.hpp"

namespace pgconc::db {
namespace {

/// Later releases must go on recognizing this, or they could not remove a kept schema.
constexpr std::string_view mark = "Created by pgconc, which may drop it. Group: ";
constexpr std::string_view schema_group = "schema";

/// pg_identify_object's word for a kind of object, as DROP and COMMENT spell it.
std::string type_keyword(const std::string& type) {
  if (type == "statistics object") return "statistics";
  return type == "composite type" ? "type" : type;
}

}  // namespace

std::string mark_of(std::string_view group) {
  return fmt::format("{}{}", mark, group);
}

void Marks::provide_schema() {
  const std::string exists =
      fmt::format("SELECT FROM pg_namespace WHERE nspname = {}", quote(schema_));
  if (session_.query(exists).rows.empty()) {
    try {
      session_.query(fmt::format("CREATE SCHEMA {0}; COMMENT ON SCHEMA {0} IS {1}",
                                 quote_name(schema_), quote(mark_of(schema_group))));
    } catch (const SqlError& error) {
      throw RunError(fmt::format("cannot create schema {}: {}. Name an existing one with --schema",
                                 quote_name(schema_), error.what()));
    }
  }
}

/// Those that stand on their own: not a column's sequence, or a member of an extension.
std::vector<Marks::Object> Marks::objects() {
  const Rows rows = session_.query(fmt::format(R"(
      SELECT d.classid || '/' || d.objid, i.type, i.identity, c.description
      FROM pg_depend d
      JOIN pg_namespace n ON n.oid = d.refobjid AND d.refclassid = 'pg_namespace'::regclass
      CROSS JOIN pg_identify_object(d.classid, d.objid, 0) i
      LEFT JOIN pg_description c ON (c.classoid, c.objoid, c.objsubid) = (d.classid, d.objid, 0)
      WHERE n.nspname = {} AND d.deptype = 'n' AND NOT EXISTS (
        SELECT FROM pg_depend o
        WHERE (o.classid, o.objid, o.objsubid) = (d.classid, d.objid, 0)
          AND (o.deptype IN ('i', 'e') OR o.deptype = 'a' AND i.type = 'sequence'))
      ORDER BY d.objid DESC)",
                                               quote(schema_)));
  std::vector<Object> found;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    found.push_back(
        {rows.text(i, 0), type_keyword(rows.text(i, 1)), rows.text(i, 2), rows.text(i, 3)});
  }
  return found;
}

std::vector<Marks::Object> Marks::owned(const std::optional<std::string>& group) {
  std::vector<Object> found;
  for (Object& object : objects()) {
    if (group ? object.comment == mark_of(*group) : starts_with(object.comment, mark)) {
      found.push_back(std::move(object));
    }
  }
  return found;
}

Strings Marks::tables_of(const std::string& group) {
  Strings tables;
  for (const Object& object : owned(group)) {
    if (object.type == "table" || object.type == "materialized view")
      tables.push_back(object.identity);
  }
  return tables;
}

bool Marks::may_clash(const std::string& group) {
  bool has_strangers = false;
  for (const Object& object : objects()) {
    if (object.comment == mark_of(group)) return false;
    has_strangers = has_strangers || !starts_with(object.comment, mark);
  }
  return has_strangers;
}

std::set<std::string> Marks::all_keys() {
  const Strings keys = split(session_
                                 .query(R"(
      SELECT string_agg(classid || '/' || objid, ',') FROM pg_depend
      WHERE refclassid = 'pg_namespace'::regclass)")
                                 .text(),
                             ',');
  return {keys.begin(), keys.end()};
}

void Marks::mark_new(const std::string& group, const std::set<std::string>& before) {
  std::string sql;
  for (const Object& object : objects()) {
    if (before.count(object.key) > 0) continue;
    sql +=
        fmt::format("COMMENT ON {} {} IS {};", object.type, object.identity, quote(mark_of(group)));
  }
  if (!sql.empty()) session_.query(sql);
}

Schema::Removal Marks::drop(const std::optional<std::string>& group) {
  Schema::Removal removal = drop_objects(owned(group));
  if (group) return removal;
  const Rows schema = session_.query(fmt::format(
      "SELECT FROM pg_namespace WHERE nspname = {} AND obj_description(oid, 'pg_namespace') = {}",
      quote(schema_), quote(mark_of(schema_group))));
  if (schema.rows.empty() || !removal.kept.empty()) return removal;
  const std::string shown = "schema " + quote_name(schema_);
  if (const std::optional<std::string> reason = try_drop("schema", {quote_name(schema_)})) {
    removal.kept.push_back(fmt::format("{} ({})", shown, *reason));
  } else {
    removal.dropped.push_back(shown);
  }
  return removal;
}

/// Never cascades. Objects of a type go together first, since tables may refer to each other in a
/// circle; what remains is tried singly, until a round drops nothing.
Schema::Removal Marks::drop_objects(std::vector<Object> remaining) {
  Schema::Removal removal;
  for (bool progress = true; progress && !remaining.empty();) {
    std::map<std::string, Strings> by_type;
    for (const Object& object : remaining) by_type[object.type].push_back(object.identity);
    std::set<std::string> done;
    for (const auto& [type, identities] : by_type) {
      if (identities.size() > 1 && !try_drop(type, identities)) done.insert(type);
    }
    removal.kept.clear();
    std::vector<Object> blocked;
    for (const Object& object : remaining) {
      const std::string shown = object.type + " " + object.identity;
      const auto reason =
          done.count(object.type) > 0 ? std::nullopt : try_drop(object.type, {object.identity});
      if (reason) blocked.push_back(object);
      (reason ? removal.kept : removal.dropped)
          .push_back(reason ? fmt::format("{} ({})", shown, *reason) : shown);
    }
    progress = blocked.size() < remaining.size();
    remaining = std::move(blocked);
  }
  return removal;
}

/// Returns the reason if it could not.
std::optional<std::string> Marks::try_drop(const std::string& type, const Strings& identities) {
  try {
    // RESTRICT does not protect partitions: they go with their parent.
    for (const std::string& table : type == "table" ? identities : Strings()) {
      const Rows strangers = session_.query(
          fmt::format("SELECT relid FROM pg_partition_tree(to_regclass({})) "
                      "WHERE NOT starts_with(coalesce(obj_description(relid, 'pg_class'), ''), {})",
                      quote(table), quote(mark)));
      if (!strangers.rows.empty())
        return fmt::format("its partition {} is not pgconc's", strangers.text());
    }
    session_.query(fmt::format("SET LOCAL lock_timeout = '5s'; DROP {} IF EXISTS {} RESTRICT", type,
                               join(identities, ", ")));
  } catch (const SqlError& error) {
    return reason_without_hint(error);
  }
  return std::nullopt;
}

}  // namespace pgconc::db
