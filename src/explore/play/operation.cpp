#include "operation.hpp"

namespace pgconc::explore {
namespace {

using sql::Role;

/// What it defines belongs to the private database, and not to the whole server.
bool stays_in_database(const sql::Statement& statement, const sql::Facts& facts) {
  constexpr std::string_view types[] = {
      "table",  "index",  "view",    "sequence", "function", "procedure", "aggregate", "type",
      "domain", "schema", "trigger", "policy",   "rule",     "extension", "statistics"};
  if (facts.command == "grant" || facts.command == "revoke") {
    return statement.has({"on"}) && !statement.has({"on", "database"}) &&
           !statement.has({"on", "tablespace"}) && !statement.has({"on", "parameter"});
  }
  return contains(types, facts.definition.type) || facts.command == "vacuum" ||
         facts.command == "cluster";
}

/// Only rows are compared, and put back after a schedule.
std::string obstacle_in(const sql::Statement& statement, const sql::Facts& facts,
                        const Catalog& catalog, bool is_migration) {
  const Strings& modifiers = facts.definition.modifiers;
  const bool is_temporary = contains(modifiers, "temp") || contains(modifiers, "temporary");
  if (statement.role == Role::prepare || statement.role == Role::maintenance ||
      facts.command == "discard" || facts.command == "reassign" ||
      (facts.kind == sql::Facts::Kind::definition && !is_temporary)) {
    if (!is_migration) return "explore cannot undo this statement, since it changes more than rows";
    if (!stays_in_database(statement, facts))
      return "explore does not run this statement, since it may reach beyond the private database";
  }
  for (const auto& [name, obstacle] : catalog.obstacles) {
    // A table's triggers fire only for a write.
    if (facts.mentions(name) && (statement.writes || catalog.parents.count(name) == 0))
      return obstacle;
  }
  const std::string& type = facts.definition.type;
  const bool has_body = statement.role == Role::call || type == "function" || type == "procedure";
  std::string code = has_body ? join(facts.strings, "; ") : "";
  for (const std::string& function : facts.functions) code += " " + function + "(";
  return obstacle_in_body(code);
}

bool is_write(const sql::Statement& statement, const Catalog& catalog) {
  const sql::Facts facts(statement);
  const std::string* const body = facts.command == "do" ? body_of(statement) : nullptr;
  const std::vector<sql::Statement> steps = sql::classify(body != nullptr ? *body : "");
  return facts.changes_rows || names_any(facts, catalog.writing_functions) ||
         any_of(steps, [&](const sql::Statement& step) { return is_write(step, catalog); });
}

}  // namespace

void OperationFacts::add(const sql::Statement& statement, const SourceLocation& location,
                         const Catalog& catalog) {
  const sql::Facts facts(statement);
  if (const std::string cause = obstacle_in(statement, facts, catalog, is_migration);
      obstacle.empty() && !cause.empty())
    obstacle = location.with(cause);
  const Footprint own = Footprint::of(statement, facts, catalog);
  footprint.add(own);
  if (own.is_unknown) unknown_lines.insert(location.line);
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

void OperationFacts::learn(const Play& probe) {
  plain_parameters.insert(probe.plain_parameters.begin(), probe.plain_parameters.end());
  for (const Step& step : probe.steps) {
    if (step.statement == nullptr) continue;
    skips_locks |= step.statement->skips_locks;
    const auto seen = probe.probed.find(step.number);
    if (seen == probe.probed.end()) continue;
    Footprint& own = probed.emplace(step.number, step.statement->footprint).first->second;
    own.add(seen->second);
    own.is_unknown = false;
    footprint.add(own);
    unknown_lines.erase(step.statement->location.line);
  }
  footprint.is_unknown = !unknown_lines.empty();
}

const Footprint& OperationFacts::footprint_of(const Step& step) const {
  static const Footprint none;
  if (step.statement == nullptr) return none;
  const auto known = probed.find(step.number);
  return known != probed.end() ? known->second : step.statement->footprint;
}

bool OperationFacts::may_read(const std::string& table, const std::string& column) const {
  return calls_routines || any_of(queries, [&](const sql::Facts& query) {
           return query.mentions(table) && (query.mentions(column) || query.selects_all);
         });
}

}  // namespace pgconc::explore
