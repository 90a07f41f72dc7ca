#include "pgconc/sql/migrations.hpp"

#include "pgconc/sql/commands.hpp"
#include "token_reader.hpp"

namespace pgconc::sql {
namespace {

std::string safer_alter_table(const Statement& statement, bool rewrote_table,
                              const std::vector<Statement>& before) {
  const auto has = [&](Spellings words) { return statement.has(words); };
  if (rewrote_table && has({"add"})) {
    return "Add the column with no default, then SET DEFAULT, and fill the old rows in batches.";
  }
  if (rewrote_table && has({"type"})) {
    return "Add a column of the new type, fill it in batches while a trigger keeps it current, and "
           "then swap the names.";
  }
  const auto validates = [](const Statement& earlier) { return earlier.has({"validate"}); };
  if (has({"set", "not", "null"}) && none_of(before, validates)) {
    return "First add CHECK (column IS NOT NULL) NOT VALID, and VALIDATE it in a later "
           "transaction. SET NOT NULL then needs no scan.";
  }
  if ((has({"references"}) || has({"check"})) && !has({"not", "valid"}))
    return "Add the constraint as NOT VALID, and VALIDATE it in a later transaction.";
  if ((has({"unique"}) || has({"primary", "key"})) && !has({"using", "index"}))
    return "First CREATE UNIQUE INDEX CONCURRENTLY, and then add the constraint with USING INDEX.";
  if (has({"detach", "partition"})) return "Use DETACH PARTITION CONCURRENTLY.";
  if (has({"attach", "partition"}) && none_of(before, validates))
    return "First give the partition a valid CHECK of its bounds. ATTACH then needs no scan.";
  return {};
}

}  // namespace

std::string safer_form(const Statement& statement, bool rewrote_table,
                       const std::vector<Statement>& before) {
  const auto starts = [&](Spellings words) { return statement.starts_with(words); };
  if (statement.has({"concurrently"})) return {};
  if (starts({"create", "index"}) || starts({"create", "unique", "index"}))
    return "Use CREATE INDEX CONCURRENTLY, outside a transaction.";
  if (starts({"drop", "index"})) return "Use DROP INDEX CONCURRENTLY, outside a transaction.";
  if (starts({"reindex"})) return "Use REINDEX CONCURRENTLY, outside a transaction.";
  if (starts({"refresh"})) return "Use REFRESH MATERIALIZED VIEW CONCURRENTLY.";
  if (starts({"cluster"}) || (starts({"vacuum"}) && statement.has({"full"})))
    return "The extension pg_repack rewrites a table with only brief locks.";
  if (starts({"update"}) || starts({"delete"}))
    return "Change the rows in small batches, and commit after each.";
  return starts({"alter", "table"}) ? safer_alter_table(statement, rewrote_table, before) : "";
}

bool may_be_wrapped(const Statement& statement) {
  if (const std::string* const body = statement.starts_with({"do"}) ? body_of(statement) : nullptr)
    return !commits_of_body(*body, [](const std::string& /*procedure*/) { return true; }).ever;
  if (statement.starts_with({"reindex"}))
    return !statement.has({"concurrently"}) &&
           (statement.has({"table"}) || statement.has({"index"}));
  // Some of these take no lock, and the others are errors outside a block.
  return statement.role == Role::other && !may_refuse_transaction(statement) &&
         !is_any(statement.tokens.front(),
                 {"set", "reset", "show", "lock", "savepoint", "release", "declare"});
}

}  // namespace pgconc::sql
