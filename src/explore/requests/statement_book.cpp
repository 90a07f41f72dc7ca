#include "statement_book.hpp"

#include <fmt/format.h>

#include "pgconc/sql/clauses.hpp"
#include "pgconc/sql/rewrite.hpp"
#include "pgconc/sql/tags.hpp"

namespace pgconc::explore {
namespace {

std::string parameter_at(const sql::ValuePosition& place, std::size_t number) {
  if (place.kind == sql::FormPart::Kind::in_list)
    return fmt::format("{}IN (${})", place.is_negated ? "NOT " : "", number);
  return fmt::format("${}", number);
}

/// With no form, nothing is known of it.
RequestStatement statement_of(const std::vector<sql::SharedForm>& forms, const std::string& sql,
                              const Catalog& catalog) {
  Strings texts;
  std::vector<RequestStatement::Lookup> lookups;
  std::size_t values = 0;
  for (const sql::SharedForm& form : forms) {
    const sql::Outline outline(*form);
    for (const sql::Clauses::Term& term : sql::Clauses(*form, outline).conditions) {
      if (term.sign == "=")
        lookups.push_back({term.table.bare(), term.column, values + term.place});
    }
    Strings parameters;
    for (const sql::ValuePosition& place : outline.places)
      parameters.push_back(parameter_at(place, ++values));
    // A form keeps the constants that no parameter could replace.
    texts.push_back(sql::without_values(sql::text_of(*form, parameters, {0, form->parts.size()})));
  }
  engine::WorkloadStatement text;
  text.sql = forms.empty() ? "(a statement that pgconc cannot read)" : join(texts, "; ");
  text.parts = sql::classify(forms.empty() ? "SELECT" : sql);
  text.needs_pasting = forms.empty();
  RequestStatement statement(std::move(text), catalog);
  statement.lookups = std::move(lookups);
  // Pools send this with each connection that comes back.
  if (statement.footprint.reads.empty() && any_of(statement.facts, [](const auto& facts) {
        return facts.calls("pg_advisory_unlock_all");
      }))
    statement.footprint = {};
  const auto defines = [](const sql::Facts& facts) { return !facts.definition.type.empty(); };
  statement.is_aside =
      statement.footprint.all().empty() && !statement.footprint.is_opaque && !statement.may_write &&
      none_of(statement.facts, defines) &&
      all_of(statement.parts, [](const auto& part) { return part.role == sql::Role::other; });
  using sql::Role;
  constexpr Role controls[] = {Role::begin, Role::set_transaction, Role::commit, Role::rollback,
                               Role::rollback_to_savepoint};
  statement.is_control =
      all_of(statement.parts, [&](const auto& part) { return contains(controls, part.role); });
  return statement;
}

}  // namespace

SeenStatement StatementBook::read(const app::ProxiedStatement& execution) {
  const sql::Parameters parameters(execution.values.begin(), execution.values.end());
  const MutexLock lock(mutex_);
  SeenStatement seen;
  std::vector<sql::SharedForm> forms;
  std::vector<std::uint64_t> hashes;
  const bool is_readable = !reader_.open(execution.sql, parameters);
  for (std::size_t i = 0; is_readable && i < reader_.count(); ++i) {
    const sql::FormReader::Read part = reader_.read(i);
    hashes.push_back(forms.emplace_back(part.form)->hash);
    for (const sql::InputValue& value : sql::unpack(part.values)) {
      seen.values.emplace_back();
      if (!value.is_null()) seen.values.back() = value.text;
    }
    if (seen.source.empty() && part.comments_before.size() + part.comments_after.size() > 0)
      seen.source =
          sql::Tags(fmt::format("{}{}", part.comments_before, part.comments_after)).source;
  }
  // Pools test a connection with a statement that is empty.
  if (is_readable && forms.empty()) hashes = {0};
  auto known = forms_.find(hashes);
  if (known == forms_.end()) {
    known = forms_.emplace(hashes, statement_of(forms, execution.sql, catalog_)).first;
    known->second.is_aside |= forms.empty() && !hashes.empty();
  }
  seen.form = &known->second;
  return seen;
}

std::size_t StatementBook::number_of(const RequestStatement* form, std::size_t use) {
  const MutexLock lock(mutex_);
  return numbers_.emplace(std::pair(form, use), numbers_.size() + 1).first->second;
}

void StatementBook::add_idle(const std::string& sql) {
  const RequestStatement* const form = read({0, 0, sql}).form;
  if (form->is_work()) idle_.insert(form);
}

bool StatementBook::names_level() {
  const MutexLock lock(mutex_);
  return any_of(forms_, [](const auto& entry) {
    return any_of(entry.second.parts, [](const sql::Statement& part) { return part.names_level; });
  });
}

}  // namespace pgconc::explore
