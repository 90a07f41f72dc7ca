#include "known_statement.hpp"

namespace pgconc::explore {
namespace {

bool may_commit(const sql::Statement& call, const sql::Facts& facts, const Catalog& catalog) {
  if (facts.command != "do") return names_any(facts, catalog.committing_routines);
  const std::string* const body = body_of(call);
  return body == nullptr || sql::commits_of_body(*body, [&](const std::string& procedure) {
                              return catalog.committing_routines.count(procedure) > 0;
                            }).ever;
}

}  // namespace

KnownStatement::KnownStatement(engine::WorkloadStatement statement, const Catalog& catalog)
    : WorkloadStatement(std::move(statement)) {
  constexpr std::string_view preparations[] = {"begin", "start", "set", "savepoint", "release"};
  footprint.is_opaque = footprint.is_unknown = is_worth_probing = needs_pasting;
  for (const sql::Statement& part : parts) {
    const sql::Facts& own = facts.emplace_back(part);
    const bool is_call = part.role == sql::Role::call;
    footprint.add(Footprint::of(part, own, catalog));
    only_prepares &= contains(preparations, own.command);
    fits_in_block &= part.role == sql::Role::other || (is_call && !may_commit(part, own, catalog));
    calls_routines |= is_call || names_any(own, catalog.volatile_functions);
    may_write |= part.writes || calls_routines;
    is_worth_probing |= may_write || footprint.is_opaque || own.calls("nextval");
    skips_locks |= own.skips_locked || names_any(own, catalog.skipping_functions);
    for (const std::string& function : own.functions)
      skips_locks |= starts_with(function, "pg_try_advisory");
    has_limit |= own.has_limit;
  }
}

bool KnownStatement::has_role(sql::Role role) const {
  return any_of(parts, [role](const sql::Statement& part) { return part.role == role; });
}

}  // namespace pgconc::explore
