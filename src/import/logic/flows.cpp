#include <fmt/core.h>

#include "../scripts/constants.hpp"
#include "../scripts/key_evidence.hpp"
#include "logic.hpp"

// A write of a column after a read of it, on the same row, is a copy of what was read, or that plus
// the operation's own difference. Values alone would give many false flows, so names decide.
namespace pgconc::import {
namespace {

using Item = sql::Clauses::Item;

bool is_named_as_count(const std::string& column) {
  return has_word_of(column, {"count", "counter", "num", "n"});
}

bool is_named_as_amount(const std::string& column) {
  return is_named_as_count(column) ||
         has_word_of(column, {"total", "sum", "balance", "stock", "quantity", "qty", "points",
                              "credit", "credits", "remaining", "available", "used", "uses"});
}

/// NULL counts as 0. Nothing unless both are numbers.
std::optional<std::string> difference(const std::optional<std::string>& before,
                                      const std::optional<std::string>& after) {
  const std::string from = before.value_or("0");
  if (!after || !to_number(from) || !to_number(*after)) return std::nullopt;
  std::int64_t whole = 0;
  if (to_integer(from) && to_integer(*after) &&
      !__builtin_sub_overflow(*to_integer(*after), *to_integer(from), &whole)) {
    return std::to_string(whole);
  }
  return fmt::format("{:.10g}", *to_number(*after) - *to_number(from));
}

/// Whether all words and numbers of one text are in the other.
bool keeps_words(std::string_view before, std::string_view after) {
  const auto is_in_word = [](char c) { return is_letter(c) || is_digit(c); };
  while (!before.empty()) {
    take_while(before, [&](char c) { return !is_in_word(c); });
    if (after.find(take_while(before, is_in_word)) == std::string_view::npos) return false;
  }
  return true;
}

class FlowFinder {
 public:
  FlowFinder(Draft& draft, const Past& past, KnownTables& catalog)
      : draft_(draft), past_(past), catalog_(catalog) {}

  void follow_row(const RowRead& row, std::size_t first_write) {
    const sql::Clauses& write = draft_.clauses[row.write];
    const Term& key = *key_condition(draft_, row.write, catalog_);
    if (row.gives_key) pass_on_key(row, key);
    // An optimistic lock.
    for (const Term& term : write.conditions) {
      const Term* const written = term_for(write.written, term.table, term.column);
      const bool is_rewritten = written != nullptr || contains(write.computed, term.column);
      if (&term == &key || term.sign != "=" || !is_rewritten ||
          term_for(draft_.clauses[row.read].conditions, term.table, term.column) != nullptr ||
          !(is_quantity(draft_.index_of(row.write, term)) ||
            !never_changes(draft_, draft_.input_of(row.write, term))) ||
          !take_from(row.read, draft_.index_of(row.write, term))) {
        continue;
      }
      draft_.note_flow(row.write, fmt::format("it expects the {} that was read", term.column));
    }
    Strings copied;
    for (const Term& term : write.written) {
      if (follow_column(row, first_write, term)) copied.push_back(term.column);
    }
    if (copied.empty()) return;
    draft_.note_flow(row.write,
                     fmt::format("it writes back {} as read",
                                 copied.size() > 3 ? "other columns" : join(copied, ", ")));
  }

  /// As in max(position) + 1.
  void follow_highest(std::size_t insert) {
    for (const Term& term : draft_.clauses[insert].written) {
      const std::size_t index = draft_.index_of(insert, term);
      if (!draft_.all_values(index, is_integer) || draft_.inputs[index].filled == 0) continue;
      const auto [read, item] = highest_before(insert, term);
      if (item == nullptr) continue;
      draft_.inputs[index].formula =
          fmt::format("coalesce({}::bigint, 0) + 1", mention(read_value(read, *item, index)));
      for (Input& other : draft_.inputs) {
        if (other.step > insert && !other.is_added() &&
            other.value_class == draft_.inputs[index].value_class &&
            refers_to(other, term.table, term.column, catalog_)) {
          other.formula = draft_.inputs[index].formula;
          other.source = Input::Source::computed;
        }
      }
      draft_.inputs[index].source = Input::Source::computed;
      draft_.note_flow(insert, fmt::format("{} is the {} that was read, plus 1", term.column,
                                           item->aggregate == "count" ? "count" : "highest"));
    }
  }

  /// As 'INV-0042' follows 'INV-0041'. That would soon run out of characters in a benchmark.
  void follow_highest_text(std::size_t insert) {
    for (const Term& term : draft_.clauses[insert].written) {
      const std::size_t index = draft_.index_of(insert, term);
      if (draft_.inputs[index].source > Input::Source::fresh ||
          !catalog_.is_text(term.table, term.column) || !draft_.inputs[index].never_repeats())
        continue;
      const auto [read, item] = highest_before(insert, term);
      if (item == nullptr) continue;
      const std::string own = mention(draft_.add_copy(index)) + "::text";
      // The read's stand-in is the logged value, and not the fresh one.
      draft_.inputs[index].source = Input::Source::sampled;
      draft_.inputs[index].formula = fmt::format(
          "CASE WHEN :exploring THEN coalesce(left({0}, -1) || "
          "translate(chr(ascii(right({0}, 1)) + 1), chr(58), 'A'), {1}) ELSE {1} END",
          mention(read_value(read, *item, index)) + "::text", own);
      draft_.inputs[index].source = Input::Source::computed;
      draft_.note_flow(insert, fmt::format("{} follows the highest that was read", term.column));
    }
  }

  /// A parent keeps a sum, a count or an average of its children.
  void follow_aggregate(std::size_t write) {
    const Term* const key = key_condition(draft_, write, catalog_);
    std::size_t read = write;
    while (read > 0 && !is_about_children(--read, write, key)) {
      if (draft_.changes_rows(read) || draft_.outlines[read].insert) return;
    }
    if (read == write || !is_about_children(read, write, key)) return;
    std::vector<const Term*> targets;
    for (const Term& term : draft_.clauses[write].written) {
      const auto known = writes_of(draft_, write, term.column, past_);
      if (is_quantity(draft_.index_of(write, term)) && !is_never_changed(known))
        targets.push_back(&term);
    }
    const auto item = [&](std::string_view aggregate) {
      return first_where(draft_.clauses[read].selected,
                         [&](const Item& each) { return each.aggregate == aggregate; });
    };
    if (targets.size() > draft_.clauses[read].selected.size()) return;
    for (const Term* term : targets) {
      const std::size_t index = draft_.index_of(write, *term);
      const auto value = [&](const Item* from) {
        return mention(read_value(read, *from, index)) + "::numeric";
      };
      const bool is_mean =
          item("sum") != nullptr && item("count") != nullptr && !is_named_as_amount(term->column);
      const Item* from = is_named_as_count(term->column) ? item("count") : nullptr;
      for (const char* each : {"avg", "sum", "max", "min", "count"})
        from = from != nullptr ? from : item(each);
      if (from == nullptr) return;
      std::string formula = value(from);
      if (is_mean && from->aggregate == "sum")
        formula += " / nullif(" + value(item("count")) + ", 0)";
      compute(index, "coalesce(" + formula + ", 0)");
      draft_.note_flow(
          write, fmt::format("{} comes from the {} that was read", term->column, from->aggregate));
    }
  }

 private:
  bool is_about_children(std::size_t read, std::size_t write, const Term* key) const {
    const sql::Clauses& clauses = draft_.clauses[read];
    return key != nullptr && clauses.is_aggregate() &&
           !is_same_table(draft_.outlines[read].table, key->table) &&
           any_of(clauses.conditions, [&](const Term& term) {
             return term.sign == "=" &&
                    draft_.input_of(read, term).value_class ==
                        draft_.input_of(write, *key).value_class &&
                    refers_to(draft_.input_of(read, term), key->table, key->column, catalog_);
           });
  }

  /// The latest read that gives the highest value of an inserted column. The item is null if none.
  std::pair<std::size_t, const Item*> highest_before(std::size_t insert, const Term& term) const {
    for (std::size_t read = insert; read-- > 0;) {
      const bool is_own_table = is_same_table(draft_.outlines[read].table, term.table);
      if (is_own_table && draft_.outlines[read].insert) break;
      const sql::Clauses& clauses = draft_.clauses[read];
      if (const Item* const item = highest_of(clauses, term)) return {read, item};
      if (is_own_table && clauses.is_aggregate() && clauses.selected[0].aggregate == "count" &&
          !clauses.selected[0].is_compared && counts_up(read, draft_.index_of(insert, term)))
        return {read, clauses.selected.data()};
    }
    return {};
  }

  /// Whether the input rose by 1 with each operation whose read looked for the same values.
  bool counts_up(std::size_t read, std::size_t index) const {
    std::size_t steps = 0;
    for (const auto& [values, rows] : groups_of(draft_, read)) {
      for (std::size_t i = 1; i < rows.size(); ++i, ++steps) {
        if (difference(std::string(draft_.value(rows[i - 1], index).text),
                       std::string(draft_.value(rows[i], index).text)) != "1")
          return false;
      }
    }
    // The application's own ids count up too.
    return steps >= 2 && draft_.inputs[index].column != "id";
  }

  static const Item* highest_of(const sql::Clauses& read, const Term& term) {
    const Term* const sought = term_for(read.conditions, term.table, term.column);
    if (sought != nullptr && sought->sign == "=") return nullptr;
    if (read.has_limit && read.descending == term.column)
      return item_for(read, term.table, term.column);
    for (const Item& item : read.selected) {
      if (item.aggregate == "max" && !read.is_grouped && item.column == term.column &&
          is_same_table(item.table, term.table)) {
        return &item;
      }
    }
    return nullptr;
  }

  static bool is_never_changed(const ValueChanges& known) {
    return !known.empty() && all_of(known, [](const ValueChange& each) {
      return is_same_value(each.before, each.after);
    });
  }

  /// A number that one can add to, unlike an id, a code or a time.
  bool is_quantity(std::size_t index) const {
    const Input& input = draft_.inputs[index];
    constexpr std::string_view types[] = {"int2", "int4", "int8", "numeric", "float4", "float8"};
    constexpr std::string_view labels[] = {"id",        "by",       "at",    "time",
                                           "timestamp", "status",   "state", "type",
                                           "kind",      "priority", "role",  "code"};
    const std::string type = catalog_.type_of(input.table, input.column);
    const Strings words = words_in(input.column);
    return input.filled > 0 && !words.empty() && !contains(labels, words.back()) &&
           draft_.all_values(index, is_number) && (type.empty() || contains(types, type)) &&
           catalog_.reference(input.table, input.column) == nullptr;
  }

  /// The variable for a column of the read. If no row comes, it keeps the input's logged value.
  std::size_t variable_for(std::size_t read, const Item& item, std::size_t index) {
    const std::string name = capture(
        draft_, read, item, item.aggregate.empty() ? draft_.inputs[index].column : item.aggregate);
    for (std::size_t i = 0; i < draft_.variables.size(); ++i) {
      if (draft_.variables[i].name == name) return i;
    }
    return draft_.add_variable(
        {index, name, !draft_.clauses[read].is_aggregate(), "", false, true});
  }

  /// A new input that stands for that variable.
  std::size_t read_value(std::size_t read, const Item& item, std::size_t index) {
    const std::size_t variable = variable_for(read, item, index);
    const std::size_t made = draft_.add_copy(index);
    draft_.inputs[made].source = Input::Source::returned;
    draft_.inputs[made].variable = variable;
    return made;
  }

  /// False if the read lacks the input's column.
  bool take_from(std::size_t read, std::size_t index) {
    const Input& input = draft_.inputs[index];
    const Item* const item = item_for(draft_.clauses[read], input.table, input.column);
    if (item == nullptr || input.source != Input::Source::sampled) return false;
    use_variable(draft_.inputs[index], variable_for(read, *item, index));
    return true;
  }

  static void use_variable(Input& input, std::size_t variable) {
    input.source = Input::Source::returned;
    input.variable = variable;
    input.is_certain = true;
  }

  void pass_on_key(const RowRead& row, const Term& key) {
    const std::size_t index = draft_.index_of(row.write, key);
    if (!take_from(row.read, index)) return;
    const Input model = draft_.inputs[index];
    for (Input& input : draft_.inputs) {
      if (input.step > row.read && !input.is_added() && input.value_class == model.value_class &&
          input.source == Input::Source::sampled &&
          refers_to(input, key.table, key.column, catalog_)) {
        use_variable(input, model.variable);
      }
    }
    draft_.note_flow(row.write, fmt::format("{} is that of the row that was read", key.column));
  }

  void compute(std::size_t index, std::string formula) {
    // Sums drift in a long run, where the application would have refused to go on.
    if (catalog_.is_bounded(draft_.inputs[index].table, draft_.inputs[index].column) &&
        !is_lock_column(draft_.inputs[index])) {
      formula = fmt::format("CASE WHEN :exploring THEN {} ELSE {}::numeric END", formula,
                            mention(draft_.add_copy(index)));
    }
    draft_.inputs[index].formula = std::move(formula);
    draft_.inputs[index].source = Input::Source::computed;
  }

  bool is_lock_column(const Input& input) const {
    return term_for(draft_.clauses[input.step].conditions, input.table, input.column) != nullptr;
  }

  /// As an ORM's save, which writes all columns, whether or not they changed.
  bool writes_whole_row(const RowRead& row) const {
    const db::Relation* const table = catalog_.table(draft_.outlines[row.write].table);
    const std::vector<Item>& selected = draft_.clauses[row.read].selected;
    const std::size_t written = draft_.clauses[row.write].written.size();
    if (table == nullptr && selected.front().column == "*") return written > 3;
    return written > 1 &&
           written + 1 >= (table != nullptr ? table->columns.size() : selected.size());
  }

  /// Returns whether it is a copy.
  bool follow_column(const RowRead& row, std::size_t first_write, const Term& term) {
    const std::size_t index = draft_.index_of(row.write, term);
    const Input input = draft_.inputs[index];
    const Item* const item = item_for(draft_.clauses[row.read], term.table, term.column);
    if (item == nullptr || input.source != Input::Source::sampled) return false;
    const bool is_whole = writes_whole_row(row);
    const auto known = writes_of(draft_, row.write, term.column, past_);
    const auto first_known = writes_of(draft_, first_write, term.column, past_);
    if (is_never_changed(known) && is_never_changed(first_known))
      return is_whole && take_from(row.read, index);
    const bool is_reset =
        never_changes(draft_, input) && to_number(draft_.value(0, index).text) == 0;
    if (follow_document(row, *item, index, known)) return false;
    if (!is_quantity(index) || is_reset) {
      // Another row's key would break a unique index.
      return known.empty() && is_whole && row.gives_key &&
             catalog_.is_in_key(term.table, term.column) && take_from(row.read, index);
    }
    if (known.empty() && is_whole && !is_named_as_amount(term.column)) {
      add_once(draft_.unknown_columns, term.table.bare() + "." + term.column);
      return false;
    }
    const std::size_t change = add_differences(index, first_write, first_known);
    std::string read = mention(read_value(row.read, *item, index)) + "::numeric";
    const auto was_null = [](const ValueChange& each) { return !each.before; };
    if (any_of(first_known, was_null)) read = "coalesce(" + read + ", 0)";
    compute(index, read + " + " + mention(change));
    draft_.note_flow(row.write, fmt::format("{} is what was read, plus {}", term.column,
                                            known.empty() ? "a guess of 1" : "the logged change"));
    return false;
  }

  /// A document, an array or a text that keeps what it had, and gains more.
  bool follow_document(const RowRead& row, const Item& item, std::size_t index,
                       const ValueChanges& known) {
    const Input input = draft_.inputs[index];
    std::string type = catalog_.type_of(input.table, input.column);
    const bool is_text = type == "text";
    if (starts_with(type, "_")) type = db::quote_name(type.substr(1)) + "[]";
    if (type != "json" && type != "jsonb" && !is_text && !ends_with(type, "[]")) return false;
    std::size_t grown = 0;
    for (const ValueChange& each : known) {
      const std::string before = each.before.value_or("");
      const std::string after = each.after.value_or("");
      if (is_text ? !starts_with(after, before) : !keeps_words(before, after)) return false;
      grown += before.size() > 2 && after.size() > before.size() ? 1 : 0;
    }
    if (grown < 2) return false;
    const std::string as = type == "json" ? "jsonb" : type;
    const std::string logged = mention(draft_.add_copy(index)) + "::" + as;
    // The dump has every addition already.
    const std::vector<std::optional<std::string>> first(draft_.rows.size(), known[0].before);
    restore_column(
        draft_, row.write, input.column,
        mention(draft_.add_input(input.table, input.column, ValuePosition::Role::compared, first)),
        catalog_);
    // It would grow without end in a benchmark.
    draft_.inputs[index].formula = fmt::format(
        "CASE WHEN :exploring THEN {0}::{1} || {2} ELSE {2} END{3}",
        mention(read_value(row.read, item, index)), as, logged, type == "json" ? "::json" : "");
    draft_.inputs[index].source = Input::Source::computed;
    draft_.note_flow(row.write, fmt::format("{} is what was read, with more added", input.column));
    return true;
  }

  /// A new input. Where the log does not show a row's difference, it gets another row's.
  std::size_t add_differences(std::size_t index, std::size_t first_write,
                              const ValueChanges& known) {
    const Input input = draft_.inputs[index];
    std::string usual = "1";
    for (auto each = known.rbegin(); each != known.rend(); ++each) {
      const std::optional<std::string> own = difference(each->before, each->after);
      if (!own || to_number(*own) == 0) continue;
      usual = *own;
      break;
    }
    std::vector<std::optional<std::string>> changes;
    for (std::size_t row = 0; row < draft_.rows.size(); ++row) {
      const Execution* const own = past_.find(draft_.orders[row], first_write);
      const bool is_known = own != nullptr && own->before.count(input.column) > 0;
      const std::string value(draft_.value(row, index).text);
      changes.emplace_back(
          is_known ? difference(own->before.at(input.column), value).value_or(usual) : usual);
    }
    return draft_.add_input(input.table, input.column, ValuePosition::Role::other, changes);
  }

  Draft& draft_;
  const Past& past_;
  KnownTables& catalog_;
};

}  // namespace

void infer_next_texts(Draft& draft, const Past& past, KnownTables& catalog) {
  for (std::size_t step = 0; step < draft.outlines.size(); ++step) {
    if (draft.outlines[step].insert) FlowFinder(draft, past, catalog).follow_highest_text(step);
  }
}

void infer_flows(Draft& draft, const std::vector<RowRead>& reads, const Past& past,
                 KnownTables& catalog) {
  FlowFinder finder(draft, past, catalog);
  for (std::size_t step = 0; step < draft.outlines.size(); ++step) {
    if (draft.outlines[step].insert) finder.follow_highest(step);
    if (draft.outlines[step].verb == "update") finder.follow_aggregate(step);
  }
  std::map<std::size_t, std::size_t> first_writes;  // by their reads
  for (const RowRead& row : reads)
    finder.follow_row(row, first_writes.emplace(row.read, row.write).first->second);
}

}  // namespace pgconc::import
