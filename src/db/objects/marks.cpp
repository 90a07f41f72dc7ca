#include "marks.hpp"

#include <fmt/core.h>

#include "pgconc/sql/names.hpp"

namespace pgconc::db {
namespace {

/// Later releases must go on recognizing these, or they could not remove a kept schema.
constexpr std::string_view group_mark = "Created by pgconc, which may drop it. Group: ";
constexpr std::string_view elsewhere_mark = "Created by a set-up of pgconc, which may drop it. ";
constexpr std::string_view schema_group = "schema";
/// What may follow the first kind of mark, and the second.
constexpr std::string_view tasks_label = ". Tasks: ";
constexpr std::string_view group_label = ". Group: ";

std::string mark_of(std::string_view group, const Strings& tasks = {}) {
  return fmt::format("{}{}{}{}", group_mark, group, tasks.empty() ? "" : tasks_label,
                     join(tasks, ","));
}

/// Of an object that is pgconc's.
std::string group_in(const std::string& mark) {
  if (is_mark(mark)) return mark.substr(0, mark.find(tasks_label)).substr(group_mark.size());
  const std::size_t label = mark.rfind(fmt::format("{}{} ", group_label, users_group));
  return label == std::string::npos ? users_group : mark.substr(label + group_label.size());
}

bool is_in_group(const Marks::Object& object, const std::string& group) {
  const std::string own = group_in(object.comment);
  // An unfinished index has no mark, and is of use to no set-up.
  if (group == users_group || object.comment.empty())
    return starts_with(own, users_group) && starts_with(group, users_group);
  return own == group;
}

/// pg_identify_object's word for a kind of object, as DROP and COMMENT spell it.
std::string type_keyword(const std::string& type) {
  if (type == "statistics object") return "statistics";
  if (ends_with(type, " column")) return "column";
  if (ends_with(type, " constraint")) return "constraint";
  return type == "composite type" ? "type" : replace_all(type, "-", " ");
}

std::string comment_on(const Marks::Object& object, const std::string& comment) {
  return fmt::format("COMMENT ON {} {} IS {};", object.type, object.identity, quote(comment));
}

}  // namespace

bool is_mark(std::string_view comment) {
  return starts_with(comment, group_mark);
}

std::string lookup(const sql::QualifiedName& name) {
  return name.is_empty() ? "NULL::oid" : "pg_catalog.to_regclass(" + quote(name.sql()) + ")::oid";
}

void Marks::provide_schema() {
  const std::string exists =
      fmt::format("SELECT FROM pg_namespace WHERE nspname = {}", quote(schema_));
  if (!session_.query(exists).rows.empty()) return;
  try {
    session_.query(fmt::format("CREATE SCHEMA {0}; COMMENT ON SCHEMA {0} IS {1}",
                               quote_name(schema_), quote(mark_of(schema_group))));
  } catch (const SqlError& error) {
    throw RunError(fmt::format("cannot create schema {}: {}. Name an existing one with --schema",
                               quote_name(schema_), error.what()));
  }
}

/// `query` selects catalogs, numbers, columns and comments. The newest come first.
std::vector<Marks::Object> Marks::objects(const std::string& query) const {
  const Records rows = session_.records(fmt::format(R"(
      SELECT concat_ws('/', catalog, number, part), type, identity, comment
      FROM ({}) AS found (catalog, number, part, comment), pg_identify_object(catalog, number, part)
      WHERE identity IS NOT NULL ORDER BY number DESC, part DESC)",
                                                    query));
  std::vector<Object> found;
  for (const Record& row : rows) {
    found.push_back({row.text(0), type_keyword(row.text(1)), row.text(2), row.text(3)});
  }
  return found;
}

/// Those that stand on their own: not a column's sequence, or a member of an extension.
std::vector<Marks::Object> Marks::in_schema() const {
  return objects(fmt::format(R"(
      SELECT d.classid, d.objid, 0, c.description
      FROM pg_depend d
      JOIN pg_namespace n ON n.oid = d.refobjid AND d.refclassid = 'pg_namespace'::regclass
      LEFT JOIN pg_description c ON (c.classoid, c.objoid, c.objsubid) = (d.classid, d.objid, 0)
      WHERE n.nspname = {} AND d.deptype = 'n' AND NOT EXISTS (
        SELECT FROM pg_depend o
        WHERE (o.classid, o.objid, o.objsubid) = (d.classid, d.objid, 0)
          AND (o.deptype IN ('i', 'e') OR o.deptype = 'a' AND o.classid = 'pg_class'::regclass
               AND o.refobjsubid > 0)))",
                             quote(schema_)));
}

std::string Marks::mark_for_elsewhere(const Object& object, bool in_private_copy) const {
  // A pgconc in another database may use a schema of the same name. A copy's name does not last.
  std::string database;
  if (is_shared(object.key)) {
    database = in_private_copy ? " in a private copy"
                               : " in database " +
                                     quote_name(session_.query("SELECT current_database()").text());
  }
  return fmt::format("{}Schema: {}{}. Object: {} {}", elsewhere_mark, quote_name(schema_), database,
                     object.type, object.identity);
}

std::string Marks::name_of_unfinished_index() const {
  return session_.query("SELECT 'pgconc_unfinished_' || md5(" + quote(schema_) + ")").text();
}

std::vector<Marks::Object> Marks::owned_elsewhere() const {
  std::vector<Object> found =
      objects(fmt::format(R"(
      SELECT classoid, objoid, objsubid, description FROM pg_description
      WHERE starts_with(description, {0})
      UNION ALL SELECT classoid, objoid, 0, description FROM pg_shdescription
      WHERE starts_with(description, {0})
      UNION ALL SELECT tableoid, oid, 0, NULL FROM pg_class WHERE relname = {1} AND relkind = 'i')",
                          quote(elsewhere_mark), quote(name_of_unfinished_index())));
  const auto is_anothers = [&](const Object& object) {
    const std::string mark =
        replace_all(object.comment, fmt::format("{}{}", group_label, group_in(object.comment)), "");
    return !mark.empty() && mark != mark_for_elsewhere(object, false) &&
           mark != mark_for_elsewhere(object, true);
  };
  erase_if(found, is_anothers);
  return found;
}

std::vector<Marks::Object> Marks::owned(const std::optional<Groups>& groups) const {
  const auto any_group = [&](const auto& holds) {
    return !groups || std::any_of(groups->begin(), groups->end(), holds);
  };
  std::vector<Object> found;
  if (any_group([](const std::string& group) { return starts_with(group, users_group); }))
    found = owned_elsewhere();
  for (Object& object : in_schema()) {
    if (is_mark(object.comment)) found.push_back(std::move(object));
  }
  const auto is_of_others = [&](const Object& object) {
    return !any_group([&](const std::string& group) { return is_in_group(object, group); });
  };
  erase_if(found, is_of_others);
  return found;
}

std::vector<Schema::Member> Marks::members() const {
  std::vector<Schema::Member> members;
  for (const Object& object : in_schema()) {
    if (!is_mark(object.comment)) continue;
    const std::size_t label = object.comment.find(tasks_label);
    const Strings parts = sql::parts_of_identity(object.identity);
    members.push_back({group_in(object.comment),
                       label == std::string::npos
                           ? Strings()
                           : split(object.comment.substr(label + tasks_label.size()), ','),
                       parts.empty() ? "" : parts.back(), object.type + " " + object.identity});
  }
  return members;
}

std::optional<Marks::Object> Marks::owned_schema() const {
  const std::vector<Object> found =
      objects(fmt::format("SELECT tableoid, oid, 0, obj_description(oid, 'pg_namespace') "
                          "FROM pg_namespace WHERE nspname = {}",
                          quote(schema_)));
  if (found.empty() || found.front().comment != mark_of(schema_group)) return std::nullopt;
  return Object{found.front().key, "schema", quote_name(schema_), found.front().comment};
}

Marked Marks::marked() const {
  Marked marked;
  for (const Object& object : owned(std::nullopt)) {
    const bool is_setups = is_in_group(object, setup_group_);
    (is_setups || setup_group_ == users_group ? marked.all : marked.kept).insert(object.key);
    if (is_setups) marked.by_setup.insert(object.key);
  }
  if (const std::optional<Object> schema = owned_schema()) {
    marked.all.insert(schema->key);
    marked.by_setup.insert(schema->key);
  }
  return marked;
}

Strings Marks::users_relations(const std::string& query, std::string_view kinds) const {
  // An index, and a column's sequence, are their table's owner's.
  const Records rows = session_.records(fmt::format(R"(
      SELECT i.type || ' ' || i.identity, concat_ws('/', c.tableoid, c.oid, 0), (
        SELECT string_agg(concat_ws('/', refclassid, refobjid, 0) || ',' ||
                          concat_ws('/', refclassid, refobjid, refobjsubid), ',')
        FROM pg_depend WHERE (classid, objid, objsubid) = (c.tableoid, c.oid, 0)
          AND (deptype = 'e' OR deptype IN ('a', 'i') AND relkind IN ('S', 'i', 'I')))
      FROM pg_class c, pg_identify_object(c.tableoid, c.oid, 0) i
      WHERE c.oid = ANY (ARRAY({})::oid[]) AND c.oid >= 16384 AND relpersistence <> 't'
        AND strpos('{}', relkind::text) > 0
      ORDER BY 1)",
                                                    query, kinds));
  Strings relations;
  const ObjectKeys own = rows.empty() ? ObjectKeys() : marked().all;
  const auto is_own = [&](const ObjectKey& key) { return own.count(key) > 0; };
  for (const Record& row : rows) {
    const Strings keys = split(row.text(1) + "," + row.text(2), ',');
    if (none_of(keys, is_own)) relations.push_back(row.text(0));
  }
  return relations;
}

Strings Marks::tables_of(const std::string& group) const {
  Strings tables;
  for (const Object& object : owned(Groups{group})) {
    if (object.type == "table" || object.type == "materialized view")
      tables.push_back(object.identity);
  }
  return tables;
}

bool Marks::may_clash(const std::string& group) const {
  bool has_strangers = false;
  for (const Object& object : in_schema()) {
    if (is_mark(object.comment) && is_in_group(object, group)) return false;
    has_strangers = has_strangers || !is_mark(object.comment) || is_in_group(object, users_group);
  }
  return has_strangers;
}

ObjectKeys Marks::keys_in_schema() const {
  ObjectKeys keys;
  for (const Object& object : in_schema()) keys.insert(object.key);
  return keys;
}

void Marks::mark_new(const std::string& group, const ObjectKeys& before) {
  std::string sql;
  for (const Object& object : in_schema()) {
    if (before.count(object.key) == 0) sql += comment_on(object, mark_of(group, tasks_[group]));
  }
  if (!sql.empty()) session_.query(sql);
}

Strings Marks::mark(const ObjectKeys& keys, bool in_private_copy) {
  const ObjectKeys inside = keys_in_schema();
  std::map<ObjectKey, std::string> comments;
  for (const Object& object : owned(Groups{setup_group_})) comments[object.key] = object.comment;
  if (const std::optional<Object> schema = owned_schema()) comments[schema->key] = schema->comment;
  const std::string label =
      setup_group_ == users_group ? "" : fmt::format("{}{}", group_label, setup_group_);
  std::map<std::string, std::string> statements;
  for (const auto& [key, identity] : identify(session_, keys)) {
    Object object{key, type_keyword(identity.type), identity.name, ""};
    const bool is_the_schema =
        object.type == "schema" && sql::parts_of_identity(object.identity) == Strings{schema_};
    const std::string wanted = inside.count(key) > 0 ? mark_of(setup_group_)
                               : is_the_schema
                                   ? mark_of(schema_group)
                                   : mark_for_elsewhere(object, in_private_copy) + label;
    if (comments[key] == wanted) continue;
    if (identity.type == "domain constraint") {
      const Strings parts = sql::parts_of_identity(object.identity);
      object.identity =
          quote_name(parts.at(2)) + " ON DOMAIN " + sql::QualifiedName{{parts[0], parts[1]}}.sql();
    }
    statements[identity.shown()] = comment_on(object, wanted);
  }
  const auto succeeds = [&](const std::string& sql) {
    session_.query("SAVEPOINT pgconc_mark");
    try {
      session_.query(sql + "RELEASE pgconc_mark");
      return true;
    } catch (const SqlError&) {
      session_.query("ROLLBACK TO pgconc_mark; RELEASE pgconc_mark");
      return false;
    }
  };
  std::string all;
  for (const auto& entry : statements) all += entry.second;
  Strings unmarked;
  if (all.empty() || succeeds(all)) return unmarked;
  for (const auto& [shown, sql] : statements) {
    if (!succeeds(sql)) unmarked.push_back(shown);
  }
  return unmarked;
}

Schema::Removal Marks::drop(const std::optional<Groups>& groups) {
  return drop_objects(session_, owned(groups));
}

Schema::Removal Marks::drop_with_schema(const std::optional<Groups>& groups) {
  Schema::Removal removal = drop(groups);
  const std::optional<Object> schema = owned_schema();
  if (!schema || !removal.kept.empty() || !members().empty()) return removal;
  Schema::Removal last = drop_objects(session_, {*schema});
  removal.dropped.insert(removal.dropped.end(), last.dropped.begin(), last.dropped.end());
  removal.kept = std::move(last.kept);
  return removal;
}

}  // namespace pgconc::db
