#include "../scripts/names.hpp"
#include "logic.hpp"
#include "pgconc/script/value.hpp"

// How a script keeps and tests what its statements return.
namespace pgconc::import {

std::string column_sql(const Draft& draft, std::size_t step, const sql::Clauses::Item& item,
                       const std::string& column) {
  if (item.column != "*" || !item.aggregate.empty()) return draft.text_of(step, item.expression);
  return draft.text_of(step, {item.expression.first, item.expression.end - 1}) + sql_name(column);
}

std::string capture(Draft& draft, std::size_t step, const sql::Clauses::Item& item,
                    const std::string& column) {
  const sql::Clauses& clauses = draft.clauses[step];
  Amendment& amendment = draft.amendments[step];
  draft.start_capture(step);
  const bool is_star = item.column == "*" && item.aggregate.empty();
  const std::string name = is_star ? column : item.name;
  const auto may_share_name = [&](const sql::Clauses::Item& other) {
    return &other != &item && (other.name == name || other.name == "*");
  };
  if (script::is_variable_name(name) && name != "found" && !(is_star && clauses.joins) &&
      none_of(clauses.selected, may_share_name)) {
    return amendment.prefix + name;
  }
  const std::string alias = "its_" + to_lower(plain_name(column));
  add_once(amendment.selected, column_sql(draft, step, item, column) + " AS " + alias);
  return amendment.prefix + alias;
}

std::string found_variable(Draft& draft, std::size_t step, const Strings& tests) {
  draft.start_capture(step);
  Amendment& amendment = draft.amendments[step];
  if (amendment.found.empty()) amendment.found = tests.empty() ? "true" : join(tests, " AND ");
  return ":" + amendment.prefix + "found";
}

const sql::Clauses::Item* aggregate_of(const sql::Clauses& read) {
  return first_where(read.selected, [&](const sql::Clauses::Item& item) {
    return !read.is_grouped &&
           (item.aggregate == "count" || item.aggregate == "exists" || item.aggregate == "sum");
  });
}

std::string has_rows(Draft& draft, std::size_t step) {
  const sql::Clauses::Item* const item = aggregate_of(draft.clauses[step]);
  if (item == nullptr) return found_variable(draft, step);
  const std::string variable = ":" + capture(draft, step, *item, item->aggregate);
  // As in SELECT count(*) > 0, which is a boolean already.
  const bool is_test = item->aggregate == "exists" || item->is_compared;
  return is_test ? variable : "(" + variable + " <> 0)";
}

void add_guard(Draft& draft, std::size_t step, std::string stop, std::string reason, bool always) {
  std::optional<StopRule>& guard = draft.amendments[step].guard;
  if (!guard) guard = StopRule{std::move(stop), std::move(reason), always};
}

}  // namespace pgconc::import
