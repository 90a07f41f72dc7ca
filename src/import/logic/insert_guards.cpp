#include "../scripts/constants.hpp"
#include "logic.hpp"

// The application inserted because it had found no such row, or few enough.
namespace pgconc::import {
namespace {

/// As a session's key, which no second request would come with.
bool looks_random(const InputValue& value) {
  const std::string_view text = value.text;
  return text.size() >= 20 && text.find_first_of("@ ./:") == std::string_view::npos &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_") != std::string_view::npos;
}

bool is_most(std::size_t part, std::size_t whole) {
  return 5 * part >= 4 * whole;
}

class InsertGuards {
 public:
  InsertGuards(Draft& draft, const Past& past, const Branches& branches, KnownTables& catalog)
      : draft_(draft), past_(past), branches_(branches), catalog_(catalog) {}

  void guard_insert(std::size_t insert) {
    const Outline& outline = draft_.outlines[insert];
    if (outline.insert->handles_conflicts) return clear_ignored_key(insert);
    std::vector<Strings> checked;
    for (std::size_t step = insert; step-- > 0;) {
      if (!is_same_table(draft_.outlines[step].table, outline.table)) continue;
      const std::string& verb = draft_.outlines[step].verb;
      if (verb != "select" && verb != "update") return;
      // Of two checks of one thing the later decides, since it may be under a lock.
      const Strings columns = columns_checked(step, insert);
      const auto is_within = [&](const Strings& later) {
        return std::includes(later.begin(), later.end(), columns.begin(), columns.end());
      };
      if (columns.empty() || any_of(checked, is_within)) continue;
      checked.push_back(columns);
      guard_absence(step, insert, columns);
    }
  }

 private:
  /// Sorted, the columns in which the step looks for what is then inserted. Empty if it looks for
  /// something else.
  Strings columns_checked(std::size_t step, std::size_t insert) const {
    const sql::Clauses& clauses = draft_.clauses[step];
    const std::vector<Term>& written = draft_.clauses[insert].written;
    if (clauses.joins || clauses.is_grouped ||
        (clauses.is_aggregate() && aggregate_of(clauses) == nullptr)) {
      return {};
    }
    std::set<std::string> columns;
    for (const Term& term : clauses.conditions) {
      if (!term.has_value()) continue;
      const Input& input = draft_.input_of(step, term);
      const bool is_inserted = any_of(written, [&](const Term& each) {
        return draft_.input_of(insert, each).value_class == input.value_class &&
               (each.column == term.column || each.column.empty() || term.sign.empty());
      });
      // Nothing can refer to a row that the operation has just made.
      if (input.source == Input::Source::returned && draft_.variables[input.variable].is_new)
        return {};
      if (is_inserted && term.sign != "<>") {
        columns.insert(term.column);
      } else if (term.sign == "=" && term_for(written, term.table, term.column) != nullptr &&
                 draft_.is_single(step, term) && !never_changes(draft_, input)) {
        return {};
      }
    }
    return {columns.begin(), columns.end()};
  }

  /// Whether the step found no row, when the application went on to insert.
  bool found_nothing(std::size_t step, bool is_unique) const {
    std::size_t rehearsed = 0;
    std::size_t empty = 0;
    const sql::Clauses& clauses = draft_.clauses[step];
    for (std::size_t row = 0; row < draft_.rows.size(); ++row) {
      const Execution* const execution = past_.find(draft_.orders[row], step);
      rehearsed += execution != nullptr && execution->rows ? 1 : 0;
      empty += execution != nullptr && execution->rows == 0U ? 1 : 0;
    }
    if (!is_most(empty, rehearsed)) return false;
    const bool is_probe =
        all_of(clauses.selected, [](const auto& item) { return item.column.empty(); });
    if (is_unique || is_probe) return true;
    const std::size_t keys = groups_of(draft_, step).size();
    if (clauses.has_limit && clauses.descending.empty())
      return may_lose_rows(step) || is_most(keys, draft_.rows.size());
    return keys == draft_.rows.size() && keys >= 3;
  }

  /// Whether the log deletes or changes rows, so that the step may no longer find them.
  bool may_lose_rows(std::size_t step) const {
    const std::string table = draft_.outlines[step].table.bare();
    return past_.changed.count({table, ""}) > 0 ||
           any_of(draft_.clauses[step].conditions, [&](const Term& term) {
             return past_.changed.count({table, term.column}) > 0;
           });
  }

  /// A count that was not always 0 is a check only if the application ever stopped after it, or
  /// read something else that may hold the limit.
  bool may_be_limit(std::size_t step, const sql::Clauses::Item& count) const {
    const auto is_query = [](const Outline& outline) {
      return outline.verb == "select" && !outline.tables.empty();
    };
    return count.aggregate == "exists" || count.is_compared || may_lose_rows(step) ||
           groups_of(draft_, step).size() == draft_.rows.size() ||
           branches_.last_reads.count(draft_.shape.steps[step].form->hash) > 0 ||
           count_if(draft_.outlines, is_query) > 1;
  }

  /// Whether the UPDATE is meant for other rows than the one that is then inserted: it makes room
  /// in a range, or takes from them a mark that the new row gets.
  bool makes_way(std::size_t update, std::size_t insert) const {
    const auto is_mark = [&](const Term& term) {
      const Term* const own = term_for(draft_.clauses[insert].written, term.table, term.column);
      const Input& old = draft_.input_of(update, term);
      return own != nullptr && never_changes(draft_, old) &&
             draft_.input_of(insert, *own).value_class != old.value_class;
    };
    const sql::Clauses& clauses = draft_.clauses[update];
    return any_of(clauses.written, is_mark) ||
           any_of(clauses.conditions, [](const Term& term) { return term.sign.empty(); });
  }

  void guard_absence(std::size_t step, std::size_t insert, const Strings& columns) {
    const sql::QualifiedName& table = draft_.outlines[insert].table;
    const sql::Clauses& clauses = draft_.clauses[step];
    const bool is_unique = catalog_.is_unique(table, columns);
    const sql::Clauses::Item* const aggregate = aggregate_of(clauses);
    if (draft_.changes_rows(step) && !is_unique && makes_way(step, insert)) {
      // With no rows to lock, only serializable keeps two apart.
      if (!clauses.written.empty()) clear_rows(draft_, step, catalog_);
      return;
    }
    if (aggregate == nullptr ? !found_nothing(step, is_unique)
                             : !is_unique && !may_be_limit(step, *aggregate))
      return;
    std::vector<std::size_t> fresh;
    for (const Term& term : clauses.conditions) {
      if (!term.has_value()) continue;
      const std::size_t index = draft_.index_of(step, term);
      if (draft_.inputs[index].source != Input::Source::fresh) continue;
      const std::size_t origin = draft_.variables[draft_.inputs[index].variable].input;
      if (draft_.inputs[origin].step != insert ||
          (is_unique && draft_.all_values(index, looks_random))) {
        return;
      }
      fresh.push_back(draft_.inputs[index].variable);
    }
    for (const std::size_t variable : fresh) draft_.variables[variable].keep_for_explore(100);
    clear_rows(draft_, step, catalog_);
    Amendment& amendment = draft_.amendments[insert];
    const bool is_resolved =
        amendment.skips_conflicts && (is_unique || catalog_.table(table) == nullptr);
    const bool gets_or_creates =
        is_unique && clauses.selected.size() > 1 && amendment.prefix.empty();
    if (is_resolved || gets_or_creates || draft_.outlines[step].verb == "update") {
      amendment.skips_conflicts = amendment.skips_conflicts && !is_resolved;
      amendment.unless = has_rows(draft_, step);
      // The logged id stands in where the insert is skipped.
      for (DraftVariable& variable : draft_.variables) {
        if (!amendment.prefix.empty() && starts_with(variable.name, amendment.prefix))
          variable.is_sampled = true;
      }
      return;
    }
    const bool is_limit = aggregate != nullptr && aggregate->aggregate != "exists" && !is_unique;
    add_guard(draft_, step, has_rows(draft_, step),
              is_limit ? "it went on because this was under a limit, for which explore takes 1"
                       : "it went on because this found no row");
  }

  /// Where explore keeps the logged key of an ON CONFLICT DO NOTHING, the dump has its row.
  void clear_ignored_key(std::size_t insert) {
    bool has_fresh_key = false;
    for (const Term& term : draft_.clauses[insert].written) {
      const Input& input = draft_.input_of(insert, term);
      has_fresh_key = has_fresh_key || (input.source == Input::Source::fresh &&
                                        draft_.variables[input.variable].fresh_percent);
    }
    if (has_fresh_key) clear_rows(draft_, insert, catalog_);
  }

  Draft& draft_;
  const Past& past_;
  const Branches& branches_;
  KnownTables& catalog_;
};

}  // namespace

void Branches::add(const Shape& shape) {
  std::string updated;
  std::vector<std::uint64_t> reads;
  for (const ShapeStep& step : shape.steps) {
    if (step.form->kind != Form::Kind::work) continue;
    if (step.form->is_select) {
      reads.push_back(step.form->hash);
      continue;
    }
    reads.clear();
    const Outline outline(*step.form);
    if (outline.insert && outline.table.bare() == updated) upserted.insert(updated);
    updated = outline.verb == "update" ? outline.table.bare() : "";
  }
  last_reads.insert(reads.begin(), reads.end());
}

void guard_insert(Draft& draft, std::size_t insert, const Past& past, const Branches& branches,
                  KnownTables& catalog) {
  InsertGuards(draft, past, branches, catalog).guard_insert(insert);
}

}  // namespace pgconc::import
