#include "created_objects.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/protection.hpp"
#include "pgconc/sql/facts.hpp"

namespace pgconc::db {
namespace {

/// Whether it is "CREATE TYPE name", with a name that is unqualified and surely new.
bool creates_in_schema(const sql::Facts& facts) {
  constexpr std::string_view types[] = {"table", "view",     "sequence",
                                        "type",  "function", "procedure"};
  const sql::Definition& created = facts.definition;
  return facts.command == "create" && contains(types, created.type) &&
         (created.modifiers.empty() || created.modifiers == Strings{"unlogged"}) &&
         created.names.front().parts.size() == 1;
}

}  // namespace

void CreatedObjects::enter() {
  const auto is_inside = [&] {
    // With nothing else on the path, no command can find a table of the same name elsewhere.
    session_.query("SET search_path = " + quote_name(schema_));
    return session_.query("SELECT current_schema()").text() == schema_;
  };
  if (is_inside()) return;
  session_.query("CREATE SCHEMA " + quote_name(schema_));
  entries_.push_back({"", "schema " + quote_name(schema_)});
  if (!is_inside())
    throw RunError("the server does not put tables in schema " + quote_name(schema_));
}

void CreatedObjects::build(const std::string& group, const std::vector<FileCommand>& commands) {
  enter();
  Strings tables;
  for (const FileCommand& command : commands) {
    execute(session_, command);
    for (const sql::Statement& statement : sql::classify(command.sql)) {
      const sql::Facts facts(statement);
      if (!creates_in_schema(facts)) continue;
      const std::string name = quote_name(schema_) + "." + facts.definition.names.front().sql();
      entries_.push_back({group, facts.definition.type + " " + name});
      if (facts.definition.type == "table") tables.push_back(name);
    }
  }
  for (const std::string& table : tables) query_if_supported(session_, "ANALYZE " + table);
}

void CreatedObjects::build_users(const std::string& group, const std::vector<FileCommand>& commands,
                                 const Protection& protection) {
  if (protection.covers_tables()) {
    protection.announce(
        "The server cannot list its objects, so pgconc cannot see or undo what a set-up does to "
        "yours. It removes only what a plain CREATE makes in its schema.");
    for (const FileCommand& command : commands) refuse_drop_of_users_table(command);
  }
  build(group, commands);
}

/// Nothing can be rolled back, so this goes by the look of the command.
void CreatedObjects::refuse_drop_of_users_table(const FileCommand& command) {
  for (const sql::Statement& statement : sql::classify(command.sql)) {
    for (const sql::TableUse& target : sql::Facts(statement).tables) {
      if (target.action != sql::TableUse::Action::drop || target.name.has_schema()) continue;
      const std::string name = quote_name(schema_) + "." + target.name.sql();
      const auto is_it = [&](const Entry& entry) { return ends_with(entry.object, " " + name); };
      if (any_of(entries_, is_it) ||
          !query_if_supported(session_, "SELECT 1 FROM " + name + " LIMIT 0")) {
        continue;
      }
      throw RunError(fmt::format(
          "{} would drop your table {}, so pgconc did not run the file. An object of yours is "
          "dropped only if a DROP statement names it with its schema",
          command.location.text(), name));
    }
  }
}

Schema::Removal CreatedObjects::drop(const std::optional<std::string>& group) {
  Schema::Removal removal;
  for (auto entry = entries_.end(); entry != entries_.begin();) {
    --entry;
    if (group && entry->group != *group) continue;
    try {
      session_.query("DROP " + entry->object);
      removal.dropped.push_back(entry->object);
      entry = entries_.erase(entry);
    } catch (const SqlError& error) {
      removal.kept.push_back(fmt::format("{} ({})", entry->object, reason_without_hint(error)));
    }
  }
  return removal;
}

std::string reason_without_hint(const SqlError& error) {
  const std::string message = error.what();
  const std::size_t hint = message.find("DROP ...");  // in every language
  return hint == std::string::npos ? message : message.substr(0, message.rfind(". ", hint));
}

}  // namespace pgconc::db
