#include "operation.hpp"

#include "known_statement.hpp"

namespace pgconc::explore {
namespace {

using sql::Role;

bool shares(const std::set<std::string>& some, const std::set<std::string>& others) {
  return std::any_of(some.begin(), some.end(),
                     [&](const std::string& name) { return others.count(name) > 0; });
}

void add_footprint(const sql::Statement& statement, const sql::Facts& facts, const Catalog& catalog,
                   Footprint& into) {
  const bool writes =
      statement.writes || facts.command == "lock" || facts.row_lock != sql::RowLock::none;
  into.is_opaque |= statement.role == Role::call || facts.command == "execute";
  for (const std::string& name : facts.names) {
    into.is_opaque |= catalog.opaque.count(name) > 0 || name.find("advisory") != name.npos;
    const auto table = catalog.neighbours.find(name);
    if (table == catalog.neighbours.end()) continue;
    (writes ? into.writes : into.reads).insert(name);
    if (!writes) continue;
    into.reads.insert(table->second.begin(), table->second.end());
    // It may cascade.
    into.is_opaque |= facts.mentions("delete") && !table->second.empty();
  }
}

/// Only rows are compared, and put back after a schedule.
std::string obstacle_in(const sql::Statement& statement, const sql::Facts& facts,
                        const Catalog& catalog) {
  const Strings& modifiers = facts.definition.modifiers;
  const bool is_temporary = contains(modifiers, "temp") || contains(modifiers, "temporary");
  if (statement.role == Role::prepare || statement.role == Role::maintenance ||
      facts.command == "discard" || facts.command == "reassign" ||
      (facts.kind == sql::Facts::Kind::definition && !is_temporary)) {
    return "explore cannot undo this statement, since it changes more than rows";
  }
  for (const auto& [name, obstacle] : catalog.obstacles) {
    // A table's triggers fire only for a write.
    if (facts.mentions(name) && (statement.writes || catalog.neighbours.count(name) == 0))
      return obstacle;
  }
  std::string code = statement.role == Role::call ? join(facts.strings, " ") : "";
  for (const std::string& function : facts.functions) code += " " + function + "(";
  return obstacle_in_body(code);
}

bool is_write(const sql::Statement& statement, const Catalog& catalog) {
  const sql::Facts facts(statement);
  const std::string* const body = facts.command == "do" ? body_of(statement) : nullptr;
  const std::vector<sql::Statement> steps = sql::classify(body != nullptr ? *body : "");
  return facts.changes_rows || names_any(facts, catalog.writing_functions) ||
         std::any_of(steps.begin(), steps.end(),
                     [&](const sql::Statement& step) { return is_write(step, catalog); });
}

}  // namespace

bool Footprint::conflicts_with(const Footprint& other) const {
  return is_opaque || other.is_opaque || shares(writes, other.writes) ||
         shares(writes, other.reads) || shares(reads, other.writes);
}

void OperationFacts::add(const sql::Statement& statement, const SourceLocation& location,
                         const Catalog& catalog) {
  const sql::Facts facts(statement);
  if (const std::string cause = obstacle_in(statement, facts, catalog);
      obstacle.empty() && !cause.empty())
    obstacle = location.with(cause);
  add_footprint(statement, facts, catalog, footprint);
  means_to_write |= is_write(statement, catalog);
  calls_routines |= statement.role == Role::call || names_any(facts, catalog.volatile_functions);
  for (const std::string& function : facts.functions)
    builds_lists |= function == "array" || ends_with(function, "_agg");
  draws_in_sql |= facts.calls("random");
  for (const sql::Predicate& predicate : facts.predicates) {
    const std::optional<std::int64_t> number = to_integer(predicate.constant);
    if (number && ends_with(predicate.sign, "=")) add_once(constants, *number);
  }
  literals.insert(facts.strings.begin(), facts.strings.end());
  if (facts.has_query) queries.push_back(facts);
}

bool OperationFacts::may_read(const std::string& table, const std::string& column) const {
  return calls_routines ||
         std::any_of(queries.begin(), queries.end(), [&](const sql::Facts& query) {
           return query.mentions(table) && (query.mentions(column) || query.selects_all);
         });
}

}  // namespace pgconc::explore
