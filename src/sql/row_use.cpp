#include "row_use.hpp"

#include "token_reader.hpp"

namespace pgconc::sql {
namespace {

bool is_systems(const std::string& name) {
  return starts_with(name, "pg_");
}

bool reads_users_table(const TableUse& table) {
  const Strings& parts = table.name.parts;
  return table.action == TableUse::Action::read && none_of(parts, is_systems);
}

/// Drivers and scripts commonly wait, lock or set something with these.
bool is_idle_function(const std::string& name) {
  return is_systems(name) || contains(Spellings{"select", "set_config", "now", "version",
                                                "current_setting", "nextval", "random", "cast"},
                                      name);
}

}  // namespace

RowUse row_use_of(const Statement& statement) {
  const Token& first = statement.tokens.front();
  if (is_any(first, {"update", "delete", "merge"})) return RowUse::updates;
  if (is_any(first, {"execute", "fetch"})) return RowUse::looks;
  if (!is_any(first, {"select", "with", "values", "table", "insert", "("}))
    return statement.writes ? RowUse::unseen : RowUse::none;
  const Facts facts(statement);
  if ((facts.deletes || !facts.columns_written.empty()) && !facts.upserts) return RowUse::updates;
  if (facts.upserts || any_of(facts.tables, reads_users_table)) return RowUse::looks;
  // A trigger may send the row of a plain INSERT elsewhere, and the server then counts none.
  const bool is_idle = all_of(facts.functions, is_idle_function);
  return statement.writes || !is_idle ? RowUse::unseen : RowUse::none;
}

}  // namespace pgconc::sql
