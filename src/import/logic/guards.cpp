#include <fmt/core.h>

#include "../scripts/constants.hpp"
#include "../scripts/key_evidence.hpp"
#include "../scripts/names.hpp"
#include "logic.hpp"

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

class GuardFinder {
 public:
  GuardFinder(Draft& draft, const Past& past, const Branches& branches, KnownTables& catalog)
      : draft_(draft), past_(past), branches_(branches), catalog_(catalog) {}

  /// The application inserted because it had found no such row, or few enough.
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

  /// The application went on because the row was there, in the state that the write ends.
  void guard_row(const RowRead& row) {
    const sql::Clauses& read = draft_.clauses[row.read];
    const sql::Clauses& write = draft_.clauses[row.write];
    if (!guarded_reads_.insert(row.read).second || is_own_row(row)) return;
    for (const Term& term : write.shifted) guard_supply(row, term);
    bool has_state = draft_.outlines[row.write].verb == "delete";
    Strings expected;
    for (const Term& term : write.written) {
      const Term* const sought = term_for(read.conditions, term.table, term.column);
      if (sought == nullptr) {
        if (std::string test = state_test(row, term); !test.empty()) expected.push_back(test);
      } else if (ends_state(row.read, *sought, row.write, term)) {
        if (row.gives_key && read.conditions.size() > 1 && !read.joins && is_owned(row.read)) {
          // Only the logged row is to be found.
          draft_.givens.push_back(
              fmt::format("UPDATE {} SET {} = {} WHERE {}", draft_.text_of(row.read, read.source),
                          sql_name(term.column), mention(draft_.index_of(row.write, term)),
                          draft_.text_of(row.read, read.condition)));
        }
        restore_column(draft_, row.write, term.column, value_of(row.read, *sought), catalog_);
        has_state = true;
      }
    }
    if (!has_state && expected.empty() && !row.gives_key) return;
    // To do twice what changes nothing the second time is no bug, but for a claim.
    if (!row.gives_key && expected.empty() && !has_other_effect(row.write) &&
        read.conditions.size() < 2)
      return;
    add_guard(row.read, "not " + found(row.read, expected),
              expected.empty() ? "it went on because this found a row"
                               : "it went on because of the state of this row",
              draft_.outlines[row.write].verb == "delete" && lowers_bounded_after(row.write));
  }

  /// The application went on because others would be left.
  void guard_last(std::size_t write) {
    const sql::QualifiedName& table = draft_.outlines[write].table;
    const Term* const key = key_condition(draft_, write, catalog_);
    for (std::size_t read = write; key != nullptr && read-- > 0;) {
      const sql::Clauses& clauses = draft_.clauses[read];
      if (!is_same_table(draft_.outlines[read].table, table)) continue;
      if (draft_.outlines[read].verb != "select") return;
      const Term* const self = term_for(clauses.conditions, table, key->column);
      const bool counts_others = self != nullptr && self->sign == "<>";
      const sql::Clauses::Item* const count = aggregate_of(read);
      const bool is_list = self == nullptr && lists_group(draft_, read, write, *key, past_);
      if (clauses.conditions.empty() || (!counts_others && count == nullptr && !is_list) ||
          (!counts_others && clauses.conditions.size() < 2 &&
           draft_.outlines[write].verb == "delete") ||
          (count != nullptr && count->aggregate == "sum")) {
        continue;
      }
      bool leaves = draft_.outlines[write].verb == "delete";
      for (const Term& term : draft_.clauses[write].written) {
        const Term* const sought = term_for(clauses.conditions, table, term.column);
        if (sought == nullptr || !ends_state(read, *sought, write, term)) continue;
        restore_column(draft_, write, term.column, value_of(read, *sought), catalog_);
        leaves = true;
      }
      if (!leaves) continue;
      leave_two(read, write, *key);
      const bool counts_self = count != nullptr && count->aggregate == "count" && self == nullptr;
      return add_guard(read,
                       counts_self ? fmt::format(":{} < 2", capture(draft_, read, *count, "count"))
                       : is_list   ? "not " + found(read, {"count(*) OVER () > 1"})
                                   : "not " + has_rows(read),
                       "it went on because this showed that a row would be left");
    }
  }

  /// A write whose WHERE has more than a key is a check, and the application looks at its count.
  void guard_count(std::size_t write) {
    const sql::Clauses& clauses = draft_.clauses[write];
    const Term* const key = key_condition(draft_, write, catalog_);
    if (key == nullptr || draft_.amendments[write].guard) return;
    bool is_check = false;
    bool is_lock = false;
    for (const Term& term : clauses.conditions) {
      const Term* const written = term_for(clauses.written, term.table, term.column);
      const bool was_read =
          term.sign == "=" && draft_.input_of(write, term).source == Input::Source::returned;
      if (&term == key || (written == nullptr && !contains(clauses.computed, term.column)))
        continue;
      is_check = true;
      is_lock = is_lock || was_read;
      if (!was_read && (written == nullptr ? term.sign == "=" && draft_.is_single(write, term)
                                           : ends_state(write, term, write, *written))) {
        restore_column(draft_, write, term.column, value_of(write, term), catalog_);
      }
    }
    if (!is_check || (draft_.shape.steps.size() == 1 && !draft_.shape.is_block)) return;
    add_guard(write, "not " + found(write), "it went on because this changed a row", is_lock);
  }

  /// Elsewhere the application inserts the row if this finds none. Here it did not have to.
  void guard_hit(std::size_t write) {
    if (draft_.outlines[write].verb != "update" || !draft_.amendments[write].found.empty() ||
        draft_.clauses[write].computed.empty()) {
      return;
    }
    add_guard(write, "not " + found(write), "it went on because this changed a row");
  }

 private:
  void add_guard(std::size_t step, std::string stop, std::string reason, bool always = false) {
    std::optional<StopRule>& guard = draft_.amendments[step].guard;
    if (!guard) guard = StopRule{std::move(stop), std::move(reason), always};
  }

  /// Without its row, each run would lower the count again, until that breaks its CHECK.
  bool lowers_bounded_after(std::size_t write) const {
    const auto falls = [&](const Term& term) {
      return term.sign == "-" && catalog_.is_bounded(term.table, term.column);
    };
    return std::any_of(draft_.clauses.begin() + static_cast<std::ptrdiff_t>(write),
                       draft_.clauses.end(),
                       [&](const sql::Clauses& each) { return any_of(each.shifted, falls); });
  }

  bool is_own_row(const RowRead& row) const {
    const auto end = draft_.outlines.begin() + static_cast<std::ptrdiff_t>(row.read);
    return std::any_of(draft_.outlines.begin(), end, [&](const Outline& outline) {
      return outline.insert && is_same_table(outline.table, draft_.outlines[row.write].table);
    });
  }

  /// The application read how much there is, before it took some in SQL: stock = stock - 1.
  void guard_supply(const RowRead& row, const Term& term) {
    const sql::Clauses::Item* const item =
        item_for(draft_.clauses[row.read], term.table, term.column);
    const std::size_t index = draft_.index_of(row.write, term);
    const auto has_sign = [&](double sign) {
      return draft_.all_values(index, [&](const InputValue& value) {
        return to_number(value.text).value_or(0) * sign > 0;
      });
    };
    if (item == nullptr ||
        term_for(draft_.clauses[row.write].conditions, term.table, term.column) != nullptr)
      return;
    const bool falls = has_sign(term.sign == "-" ? 1 : -1) &&
                       !has_word_of(term.column, {"count", "counter", "num", "total", "score",
                                                  "votes", "likes", "position"});
    const bool fills = has_sign(term.sign == "+" ? 1 : -1) && has_ceiling(term);
    if (!falls && !fills) return;
    const std::string column = column_sql(row.read, *item, term.column);
    const std::string amount = "abs(" + mention(draft_.add_copy(index)) + "::numeric)";
    restore_column(draft_, row.write, term.column, falls ? amount : "0", catalog_);
    add_guard(row.read,
              "not " + found(row.read, {falls ? fmt::format("coalesce({}, 0) >= {}", column, amount)
                                              : fmt::format("coalesce({}, 0) = 0", column)}),
              fmt::format("it went on because {} left enough; explore leaves enough for one",
                          term.column));
  }

  /// As seats_taken has in capacity.
  bool has_ceiling(const Term& term) const {
    const db::Relation* const table = catalog_.table(term.table);
    return table != nullptr &&
           has_word_of(term.column, {"allocated", "reserved", "booked", "sold", "taken", "used",
                                     "uses", "redeemed", "redemptions", "enrolled", "claimed"}) &&
           any_of(table->columns, [&](const auto& other) {
             return other.name != term.column &&
                    has_word_of(other.name, {"max", "limit", "capacity", "quota", "stock"});
           });
  }

  std::string column_sql(std::size_t read, const sql::Clauses::Item& item,
                         const std::string& column) const {
    const bool is_star = item.column == "*";
    return draft_.text_of(read, {item.expression.first, item.expression.end - (is_star ? 1 : 0)}) +
           (is_star ? sql_name(column) : "");
  }

  /// Only the last two rows of a group can race. They are the first two that the log has of it.
  void leave_two(std::size_t read, std::size_t write, const Term& key) {
    const sql::Clauses& clauses = draft_.clauses[read];
    if (clauses.joins) return;
    const RowGroups groups = groups_of(draft_, read);
    Strings kept;
    for (const std::size_t place : {0, 1}) {
      // NULL leaves a group as it is.
      std::vector<std::optional<std::string>> keys(draft_.rows.size());
      for (const auto& [values, rows] : groups) {
        Strings own;
        for (std::size_t i = 0; i < rows.size() && own.size() <= place; ++i)
          add_once(own, std::string(draft_.value(rows[i], draft_.index_of(write, key)).text));
        for (std::size_t i = 0; i < rows.size() && place < own.size(); ++i)
          keys[rows[i]] = own[place];
      }
      kept.push_back(
          mention(draft_.add_input(key.table, key.column, ValuePosition::Role::compared, keys)));
    }
    Strings assignments;
    for (const Term& term : draft_.clauses[write].written) {
      const Term* const sought = term_for(clauses.conditions, term.table, term.column);
      if (sought != nullptr && ends_state(read, *sought, write, term))
        assignments.push_back(sql_name(term.column) + " = " +
                              mention(draft_.index_of(write, term)));
    }
    const std::string source = draft_.text_of(read, clauses.source);
    draft_.givens.push_back(fmt::format(
        "{} WHERE {} AND {} NOT IN ({})",
        assignments.empty() ? "DELETE FROM " + source
                            : "UPDATE " + source + " SET " + join(assignments, ", "),
        draft_.text_of(read, clauses.condition), sql_name(key.column), join(kept, ", ")));
  }

  /// A variable that is true if the step has a row, of which all the `tests` are true.
  std::string found(std::size_t step, const Strings& tests = {}) {
    draft_.start_capture(step);
    Amendment& amendment = draft_.amendments[step];
    if (amendment.found.empty()) amendment.found = tests.empty() ? "true" : join(tests, " AND ");
    return ":" + amendment.prefix + "found";
  }

  const sql::Clauses::Item* aggregate_of(std::size_t read) const {
    const sql::Clauses& clauses = draft_.clauses[read];
    for (const sql::Clauses::Item& item : clauses.selected) {
      if (!clauses.is_grouped &&
          (item.aggregate == "count" || item.aggregate == "exists" || item.aggregate == "sum")) {
        return &item;
      }
    }
    return nullptr;
  }

  /// An expression of the script.
  std::string has_rows(std::size_t step) {
    const sql::Clauses::Item* const item = aggregate_of(step);
    if (item == nullptr) return found(step);
    const std::string variable = ":" + capture(draft_, step, *item, item->aggregate);
    // As in SELECT count(*) > 0, which is a boolean already.
    const bool is_test = item->aggregate == "exists" || item->is_compared;
    return is_test ? variable : "(" + variable + " <> 0)";
  }

  /// The SQL of a value that meets the condition.
  std::string value_of(std::size_t step, const Term& term) const {
    return term.has_value() ? mention(draft_.index_of(step, term)) : term.sign;
  }

  /// Whether a row no longer meets the condition once it has the written value.
  bool ends_state(std::size_t step, const Term& sought, std::size_t write,
                  const Term& written) const {
    const Input& input = draft_.input_of(write, written);
    if (input.source == Input::Source::returned) return false;
    if (sought.sign == "null") return input.filled > 0;
    if (!sought.has_value()) {
      return draft_.all_values(draft_.index_of(write, written), [&](const InputValue& value) {
        return to_lower(value.text.substr(0, 1)) != sought.sign.substr(0, 1);
      });
    }
    return sought.sign == "=" && draft_.is_single(step, sought) &&
           draft_.input_of(step, sought).value_class != input.value_class;
  }

  /// It looks among the rows of one parent, and not in a queue that all share.
  bool is_owned(std::size_t read) const {
    const std::vector<Term>& conditions = draft_.clauses[read].conditions;
    return any_of(conditions, [&](const Term& term) {
      return term.sign == "=" && catalog_.reference(term.table, term.column) != nullptr;
    });
  }

  /// Whether the operation does more than this write, and that would count twice.
  bool has_other_effect(std::size_t write) const {
    for (std::size_t step = 0; step < draft_.outlines.size(); ++step) {
      if (draft_.outlines[step].insert || (step != write && !draft_.clauses[step].computed.empty()))
        return true;
    }
    return any_of(draft_.inputs, [&](const Input& input) {
      return input.source == Input::Source::computed && input.step != write;
    });
  }

  bool names_row(const Term& term) const {
    const std::string last = words_in(term.column).back();
    return last == "id" || last == "by" || catalog_.reference(term.table, term.column) != nullptr;
  }

  /// If the write marks its row as done, the SQL that tells that the row is not yet. Else empty.
  std::string state_test(const RowRead& row, const Term& term) {
    const std::size_t index = draft_.index_of(row.write, term);
    const Input input = draft_.inputs[index];
    const sql::Clauses::Item* const item =
        item_for(draft_.clauses[row.read], term.table, term.column);
    const Input& key = draft_.input_of(row.write, *key_condition(draft_, row.write, catalog_));
    // A seat that gets its holder must not get two, even if nothing else is written.
    const bool is_holder = !never_changes(draft_, input) && names_row(term);
    if (item == nullptr || input.source != Input::Source::sampled || input.filled == 0 ||
        (!is_holder && !has_other_effect(row.write)) || draft_.rows.size() < 2) {
      return "";
    }
    // Where earlier values are not known: each row got one write, of a few columns.
    const bool is_done_once = key.never_repeats() && draft_.rows.size() >= 3 &&
                              draft_.clauses[row.write].written.size() <= 3;
    const std::string& name = term.column;
    const std::vector<const Execution*> known = writes_of(draft_, row.write, name, past_);
    const auto all_were = [&](auto passes) { return known.size() >= 2 && all_of(known, passes); };
    const std::string column = column_sql(row.read, *item, name);
    if (!never_changes(draft_, input)) {
      const bool may_have_been_null =
          known.empty() && is_done_once && catalog_.is_nullable(term.table, name) &&
          (is_holder || (words_in(name).back() == "at" &&
                         !has_word_of(name, {"updated", "modified", "changed", "last"})));
      if (!may_have_been_null &&
          !all_were([&](const Execution* each) { return !each->before.at(name); }))
        return "";
      restore_column(draft_, row.write, name, "NULL", catalog_);
      return column + " IS NULL";
    }
    const std::string_view value = draft_.value(0, index).text;
    const bool is_boolean = value == "true" || value == "false" || value == "t" || value == "f";
    std::string before = is_boolean ? (value[0] == 't' ? "false" : "true") : "DEFAULT";
    if (all_were([&](const Execution* each) {
          return !is_same_value(each->before.at(name), each->after.at(name));
        })) {
      if (!is_boolean) {
        before = mention(
            draft_.add_input(term.table, name, ValuePosition::Role::compared,
                             std::vector(draft_.rows.size(), known.front()->before.at(name))));
      }
    } else if (!known.empty() || !is_done_once) {
      return "";
    }
    restore_column(draft_, row.write, name, before, catalog_);
    return column + " IS DISTINCT FROM " + mention(index);
  }

  /// Sorted, the columns in which the step looks for what is then inserted. Empty if it looks for
  /// something else.
  Strings columns_checked(std::size_t step, std::size_t insert) const {
    const sql::Clauses& clauses = draft_.clauses[step];
    const std::vector<Term>& written = draft_.clauses[insert].written;
    if (clauses.joins || clauses.is_grouped ||
        (clauses.is_aggregate() && aggregate_of(step) == nullptr)) {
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
    const sql::Clauses::Item* const aggregate = aggregate_of(step);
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
      amendment.unless = has_rows(step);
      // The logged id stands in where the insert is skipped.
      for (DraftVariable& variable : draft_.variables) {
        if (!amendment.prefix.empty() && starts_with(variable.name, amendment.prefix))
          variable.is_sampled = true;
      }
      return;
    }
    const bool is_limit = aggregate != nullptr && aggregate->aggregate != "exists" && !is_unique;
    add_guard(step, has_rows(step),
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
  std::set<std::size_t> guarded_reads_;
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

void infer_guards(Draft& draft, const std::vector<RowRead>& reads, const Past& past,
                  const Branches& branches, KnownTables& catalog) {
  GuardFinder finder(draft, past, branches, catalog);
  for (std::size_t step = 0; step < draft.outlines.size(); ++step) {
    if (draft.outlines[step].verb == "delete") restore_deleted(draft, step, past, catalog);
    if (draft.outlines[step].insert) finder.guard_insert(step);
  }
  for (const RowRead& row : reads) finder.guard_row(row);
  for (std::size_t step = 0; step < draft.outlines.size(); ++step) {
    if (!draft.changes_rows(step)) continue;
    finder.guard_last(step);
    finder.guard_count(step);
    if (branches.upserted.count(draft.outlines[step].table.bare()) > 0) finder.guard_hit(step);
  }
}

}  // namespace pgconc::import
