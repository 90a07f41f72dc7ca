#include "audit.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/sql/names.hpp"

namespace pgconc::db {
namespace {

/// The file may have taken another role, or hidden the catalogs behind tables of its own.
constexpr const char* own_settings_sql =
    "SET LOCAL SESSION AUTHORIZATION DEFAULT; SET LOCAL role TO DEFAULT; "
    "SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL statement_timeout = 0; "
    "SET LOCAL jit = off";

}  // namespace

std::string say_consent_is_needed(const Strings& changes) {
  return fmt::format(
      "refused to change your own objects. {} Give --yes to allow that, or work on a copy "
      "of the database with --copy-from",
      join(changes, " "));
}

void Protection::permit(const Strings& changes) const {
  if (!changes.empty() && !is_agreed) throw RunError(say_consent_is_needed(changes));
  for (const std::string& change : changes) announce(change);
}

Audit::Audit(Session& session, Marks& marks, const Protection& protection,
             const std::vector<FileCommand>& commands, bool takes_new_objects)
    : session_(session),
      marks_(marks),
      protection_(protection),
      takes_new_objects_(takes_new_objects),
      file_(commands.empty() ? "" : commands.front().location.file),
      catalogs_(session) {
  if (protection.scope == Protection::Scope::shared_objects) {
    private_copy_ = session
                        .query(
                            "SELECT concat_ws('/', tableoid, oid, 0) FROM pg_catalog.pg_database "
                            "WHERE datname = current_database()")
                        .text();
  }
  for (const FileCommand& command : commands) {
    for (const sql::Statement& statement : sql::classify(command.sql)) {
      for (Strings& name : dropped_by_name(sql::Facts(statement)))
        drop_names_.insert(std::move(name));
    }
  }
}

void Audit::transaction_began() {
  session_.query(fmt::format("SAVEPOINT pgconc_start; {}", own_settings_sql));
  before_ = catalogs_.inventory();
  marked_ = marks_.marked();
  if (protection_.covers_tables() && !drop_names_.empty()) find_named_drops();
  session_.query("ROLLBACK TO pgconc_start");
}

void Audit::find_named_drops() {
  ObjectKeys keys;
  for (const auto& [key, entry] : before_) {
    if (!entry.is_column() && (!entry.internal || entry.is_table())) keys.insert(key);
  }
  identities_ = identify(session_, keys);
  named_.clear();
  for (const auto& [key, identity] : identities_) {
    const Strings parts = sql::parts_of_identity(identity.name);
    if (drop_names_.count(parts) > 0 && (parts.size() > 1 || identity.type == "schema"))
      named_.insert(key);
  }
}

void Audit::before_commit() {
  try {
    // A deferred trigger would otherwise run unseen, in the commit.
    session_.query(fmt::format("SET CONSTRAINTS ALL IMMEDIATE; {}", own_settings_sql));
  } catch (const SqlError& error) {
    command_failed();
    throw SqlError(fmt::format("{}: {}", file_, error.what()), error.sqlstate());
  }
  const std::optional<HeldLocks> locks = catalogs_.locks();
  Inventory after = catalogs_.inventory();
  if (locks) {
    correct(after, *locks);
  } else if (protection_.covers_tables()) {
    protection_.announce(fmt::format(
        "The server does not list its locks, so pgconc cannot tell which tables {} writes to.",
        file_));
  }
  const HeldLocks held = locks.value_or(HeldLocks());
  ObjectChanges changes = compare(before_, after, marked_, named_, held.for_writing);
  // A copied comment would have pgconc drop it later.
  Marked now = marks_.marked();
  now.all.merge(now.kept);
  for (const ObjectKey& key : now.all) {
    if (before_.count(key) > 0 && changes.altered.count(key) > 0) changes.adopted.insert(key);
  }
  refuse_harm_to_kept(changes);
  refuse_losses(changes, held);
  const Strings sentences = describe(changes);
  if (!sentences.empty() && !protection_.is_agreed) command_failed();
  protection_.permit(sentences);
  if (!takes_new_objects_) return;
  const Strings unmarked = marks_.mark(changes.to_mark, !protection_.covers_tables());
  if (!unmarked.empty() && protection_.covers_tables()) {
    protection_.announce(fmt::format("{} creates {}, which pgconc cannot mark and leaves behind.",
                                     file_, join(unmarked, ", ")));
  }
}

void Audit::correct(Inventory& after, const HeldLocks& locks) const {
  // The snapshot still shows a row that another session replaced before this one deleted it.
  for (const ObjectKey& key : locks.gone) after.erase(key);
  if (!locks.gone.empty()) remove_orphans(after);
  if (takes_new_objects_) return;
  // With no snapshot, what other sessions dropped is missing too. This one would hold its lock.
  for (const auto& [key, entry] : before_) {
    if (locks.exclusive.count(entry.is_column() ? entry.parents.front() : key) == 0)
      after.emplace(key, entry);
  }
}

void Audit::refuse_harm_to_kept(const ObjectChanges& changes) {
  for (const ObjectKeys* harmed : {&changes.dropped, &changes.dropped_by_name, &changes.rewritten,
                                   &changes.altered, &changes.written}) {
    for (const ObjectKey& key : *harmed) {
      if (marked_.kept.count(key) == 0) continue;
      command_failed();
      throw RunError(file_ + ": " + say_kept_is_in_the_way(join(shown({key}), "")));
    }
  }
}

void Audit::refuse_losses(const ObjectChanges& changes, const HeldLocks& locks) {
  ObjectKeys unseen;
  for (const ObjectKey& key : locks.gone) {
    if (before_.count(key) == 0) unseen.insert(key);
  }
  // Either the file created these, or another session did since the snapshot.
  Strings lost;
  if (!unseen.empty() && protection_.covers_tables() && session_.pooling() == pq::Pooling::none)
    lost = relations_seen_by_others(session_, unseen);
  const ObjectKeys dropped = protected_among(changes.dropped);
  const ObjectKeys adopted = takes_new_objects_ ? protected_among(changes.adopted) : ObjectKeys();
  if (lost.empty() && dropped.empty() && adopted.empty()) return;
  command_failed();
  for (std::string& name : shown(dropped)) lost.push_back(std::move(name));
  if (lost.empty()) {
    throw RunError(fmt::format(
        "{} would tie your {} to what pgconc removes after the run, so pgconc rolled that back. "
        "To work on a copy of the database, use --copy-from",
        file_, join(shown(adopted), ", ")));
  }
  throw RunError(fmt::format(
      "{} would drop your {}, so pgconc rolled that back. An object of yours is dropped only if a "
      "DROP statement names it with its schema. To work on a copy of the database, use --copy-from",
      file_, join(lost, ", ")));
}

void Audit::command_failed() {
  session_.query(fmt::format("ROLLBACK TO pgconc_start; {}", own_settings_sql));
  // No rollback resets a sequence, and so none gives up its lock.
  if (!protection_.covers_tables() || !catalogs_.locks()) return;
  const Strings advanced = marks_.users_relations(locked_for_writing_sql, "S");
  if (advanced.empty()) return;
  protection_.announce(
      fmt::format("{} advances your {}. No rollback undoes that.", file_, join(advanced, ", ")));
}

void Audit::run_alone(const FileCommand& command) {
  run_without_transaction(session_, marks_, protection_, command, takes_new_objects_);
}

Strings Audit::describe(const ObjectChanges& changes) const {
  Strings sentences;
  const auto tell = [&](std::string_view verb, Strings objects) {
    if (objects.empty()) return;
    std::sort(objects.begin(), objects.end());
    sentences.push_back(fmt::format("{} {} your {}.", file_, verb, join(objects, ", ")));
  };
  Strings dropped;
  for (const ObjectKey& key : changes.dropped_by_name) {
    if (identities_.count(key) > 0) dropped.push_back(identities_.at(key).shown());
  }
  tell("drops", dropped);
  tell("empties or rewrites", shown(protected_among(changes.rewritten)));
  tell("alters", shown(protected_among(changes.altered)));
  Strings tables;
  Strings sequences;
  for (const auto& [key, identity] : identify(session_, protected_among(changes.written))) {
    if (starts_with(identity.name, "pg_temp")) continue;
    if (identity.type == "sequence") sequences.push_back(identity.shown());
    if (contains(Strings{"table", "foreign table", "materialized view"}, identity.type))
      tables.push_back(identity.shown());
  }
  tell("writes to", tables);
  tell("advances", sequences);
  if (!protection_.covers_tables()) return sentences;
  std::map<ObjectKey, ObjectKeys> additions;
  for (const auto& [part, whole] : changes.added) additions[whole].insert(part);
  for (const auto& [whole, parts] : additions) {
    sentences.push_back(fmt::format(
        "{} adds {} to your {}{}.", file_, join(shown(parts), ", "), join(shown({whole}), ""),
        takes_new_objects_ ? ", until pgconc removes what the set-up created" : ""));
  }
  return sentences;
}

ObjectKeys Audit::protected_among(const ObjectKeys& keys) const {
  ObjectKeys found;
  for (const ObjectKey& key : keys) {
    if (protection_.covers_tables() || (protection_.scope == Protection::Scope::shared_objects &&
                                        is_shared(key) && key != private_copy_)) {
      found.insert(key);
    }
  }
  return found;
}

Strings Audit::shown(const ObjectKeys& keys) const {
  Strings names;
  for (const auto& [key, identity] : identify(session_, keys)) {
    const auto old = before_.find(key);
    const bool is_renamed =
        old != before_.end() && !old->second.name.empty() && old->second.name != identity.name;
    names.push_back(
        is_renamed ? fmt::format("{} {} (now {})", identity.type, old->second.name, identity.name)
                   : identity.shown());
  }
  std::sort(names.begin(), names.end());
  return names;
}

void run_reset(Session& session, const std::vector<FileCommand>& commands,
               const Protection& protection) {
  if (protection.scope == Protection::Scope::nothing || !has_object_catalogs(session)) {
    for (const FileCommand& command : commands) execute(session, command);
    return;
  }
  // Like a script, it was written for the user's own tables.
  Protection for_reset = protection;
  for_reset.is_agreed = protection.is_agreed || protection.covers_tables();
  Marks marks(session, protection.schema);
  Audit audit(session, marks, for_reset, commands, false);
  run_file(session, commands, {[] {}, "", true}, audit);
}

}  // namespace pgconc::db
