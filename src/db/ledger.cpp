#include "ledger.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"

namespace pgconc::db {
namespace {

/// The type and the name in "CREATE TYPE name", if the name is plain and surely new.
std::optional<std::pair<std::string, std::string>> created_by(const Command& command) {
  Strings words = split(one_line(replace_all(to_lower(command.sql), "(", " (")), ' ');
  if (words.size() > 1 && words[1] == "unlogged") words.erase(words.begin() + 1);
  constexpr std::string_view types[] = {"table", "view",     "sequence",
                                        "type",  "function", "procedure"};
  if (words.size() < 3 || words[0] != "create" || !contains(types, words[1]) || words[2] == "if" ||
      words[2].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    return std::nullopt;
  }
  return std::pair(words[1], words[2]);
}

}  // namespace

void Ledger::enter() {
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

void Ledger::build(const std::string& group, const std::vector<Command>& commands) {
  enter();
  Strings tables;
  for (const Command& command : commands) {
    execute(session_, command);
    const auto created = created_by(command);
    if (!created) continue;
    const std::string name = quote_name(schema_) + "." + created->second;
    entries_.push_back({group, created->first + " " + name});
    if (created->first == "table") tables.push_back(name);
  }
  for (const std::string& table : tables) query_if_supported(session_, "ANALYZE " + table);
}

Schema::Removal Ledger::drop(const std::optional<std::string>& group) {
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
