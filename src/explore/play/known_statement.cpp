#include "known_statement.hpp"

namespace pgconc::explore {

KnownStatement::KnownStatement(engine::WorkloadStatement statement, const Catalog& catalog)
    : WorkloadStatement(std::move(statement)) {
  constexpr std::string_view preparations[] = {"begin", "start", "set", "savepoint", "release"};
  for (const sql::Statement& part : parts) {
    const sql::Facts& own = facts.emplace_back(part);
    only_prepares &= contains(preparations, own.command);
    reads_then_writes =
        parts.size() == 1 && part.role == sql::Role::other &&
        ((part.writes && own.has_query) || names_any(own, catalog.volatile_functions));
    skips_locks |= own.skips_locked || names_any(own, catalog.skipping_functions);
    for (const std::string& function : own.functions)
      skips_locks |= starts_with(function, "pg_try_advisory");
    uses_tables |= names_any(own, catalog.neighbours) || names_any(own, catalog.opaque);
    has_limit |= own.has_limit;
  }
}

bool KnownStatement::has_role(sql::Role role) const {
  return std::any_of(parts.begin(), parts.end(),
                     [role](const sql::Statement& part) { return part.role == role; });
}

}  // namespace pgconc::explore
