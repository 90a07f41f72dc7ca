#include <fmt/core.h>

#include "../scripts/constants.hpp"
#include "../scripts/key_evidence.hpp"
#include "../scripts/names.hpp"
#include "logic.hpp"

// Why the application went on to update or delete a row.
namespace pgconc::import {
namespace {

class GuardFinder {
 public:
  GuardFinder(Draft& draft, const Past& past, KnownTables& catalog)
      : draft_(draft), past_(past), catalog_(catalog) {}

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
          draft_.givens.push_back(fmt::format(
              "UPDATE {} SET {} WHERE {}", draft_.text_of(row.read, read.source),
              equation(draft_, row.write, term), draft_.text_of(row.read, read.condition)));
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
    add_guard(draft_, row.read, "not " + found_variable(draft_, row.read, expected),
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
      const sql::Clauses::Item* const count = aggregate_of(clauses);
      const bool is_list = self == nullptr && lists_group(draft_, read, write, *key, past_);
      if (clauses.conditions.empty() || (!counts_others && count == nullptr && !is_list) ||
          (!counts_others && clauses.conditions.size() < 2 &&
           draft_.outlines[write].verb == "delete") ||
          (count != nullptr && count->aggregate == "sum")) {
        continue;
      }
      Strings assignments;
      for (const Term& term : draft_.clauses[write].written) {
        const Term* const sought = term_for(clauses.conditions, table, term.column);
        if (sought == nullptr || !ends_state(read, *sought, write, term)) continue;
        restore_column(draft_, write, term.column, value_of(read, *sought), catalog_);
        assignments.push_back(equation(draft_, write, term));
      }
      if (assignments.empty() && draft_.outlines[write].verb != "delete") continue;
      leave_two(read, write, *key, assignments);
      const bool counts_self = count != nullptr && count->aggregate == "count" && self == nullptr;
      return add_guard(draft_, read,
                       counts_self ? fmt::format(":{} < 2", capture(draft_, read, *count, "count"))
                       : is_list   ? "not " + found_variable(draft_, read, {"count(*) OVER () > 1"})
                                   : "not " + has_rows(draft_, read),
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
    add_guard(draft_, write, "not " + found_variable(draft_, write),
              "it went on because this changed a row", is_lock);
  }

  /// Elsewhere the application inserts the row if this finds none. Here it did not have to.
  void guard_hit(std::size_t write) {
    if (draft_.outlines[write].verb != "update" || !draft_.amendments[write].found.empty() ||
        draft_.clauses[write].computed.empty()) {
      return;
    }
    add_guard(draft_, write, "not " + found_variable(draft_, write),
              "it went on because this changed a row");
  }

 private:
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
    const std::string column = column_sql(draft_, row.read, *item, term.column);
    const std::string amount = "abs(" + mention(draft_.add_copy(index)) + "::numeric)";
    restore_column(draft_, row.write, term.column, falls ? amount : "0", catalog_);
    add_guard(draft_, row.read,
              "not " + found_variable(draft_, row.read,
                                      {falls ? fmt::format("coalesce({}, 0) >= {}", column, amount)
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

  /// Only the last two rows of a group can race. They are the first two that the log has of it.
  void leave_two(std::size_t read, std::size_t write, const Term& key, const Strings& assignments) {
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
    const std::string source = draft_.text_of(read, clauses.source);
    draft_.givens.push_back(fmt::format(
        "{} WHERE {} AND {} NOT IN ({})",
        assignments.empty() ? "DELETE FROM " + source
                            : "UPDATE " + source + " SET " + join(assignments, ", "),
        draft_.text_of(read, clauses.condition), sql_name(key.column), join(kept, ", ")));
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
    const ValueChanges known = writes_of(draft_, row.write, name, past_);
    const auto all_were = [&](auto passes) { return known.size() >= 2 && all_of(known, passes); };
    const std::string column = column_sql(draft_, row.read, *item, name);
    if (!never_changes(draft_, input)) {
      const bool may_have_been_null =
          known.empty() && is_done_once && catalog_.is_nullable(term.table, name) &&
          (is_holder || (words_in(name).back() == "at" &&
                         !has_word_of(name, {"updated", "modified", "changed", "last"})));
      if (!may_have_been_null && !all_were([](const ValueChange& each) { return !each.before; }))
        return "";
      restore_column(draft_, row.write, name, "NULL", catalog_);
      return column + " IS NULL";
    }
    const std::string_view value = draft_.value(0, index).text;
    const bool is_boolean = value == "true" || value == "false" || value == "t" || value == "f";
    std::string before = is_boolean ? (value[0] == 't' ? "false" : "true") : "DEFAULT";
    if (all_were([](const ValueChange& each) { return !is_same_value(each.before, each.after); })) {
      if (!is_boolean) {
        before = mention(draft_.add_input(term.table, name, ValuePosition::Role::compared,
                                          std::vector(draft_.rows.size(), known[0].before)));
      }
    } else if (!known.empty() || !is_done_once) {
      return "";
    }
    restore_column(draft_, row.write, name, before, catalog_);
    return column + " IS DISTINCT FROM " + mention(index);
  }

  Draft& draft_;
  const Past& past_;
  KnownTables& catalog_;
  std::set<std::size_t> guarded_reads_;
};

}  // namespace

void infer_guards(Draft& draft, const std::vector<RowRead>& reads, const Past& past,
                  const Branches& branches, KnownTables& catalog) {
  GuardFinder finder(draft, past, catalog);
  for (std::size_t step = 0; step < draft.outlines.size(); ++step) {
    if (draft.outlines[step].verb == "delete") restore_deleted(draft, step, past, catalog);
    if (draft.outlines[step].insert) guard_insert(draft, step, past, branches, catalog);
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
