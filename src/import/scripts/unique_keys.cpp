#include <fmt/core.h>

#include "key_evidence.hpp"
#include "pgconc/script/script.hpp"

namespace pgconc::import {
namespace {

/// Fresh text of fewer characters would soon repeat.
constexpr std::size_t shortest_fresh_text = 6;
constexpr std::size_t enough_for_share = 10;

std::string unresolved_key(const sql::QualifiedName& table, const std::string& columns) {
  return fmt::format("Not resolved: the key {} ({}) has no column that can take a fresh value. ",
                     table.bare(), columns);
}

/// The unique keys of one row of one insert.
class RowKeys {
 public:
  RowKeys(Draft& draft, std::size_t step, std::size_t row, KnownTables& catalog, Notes& notes)
      : draft_(draft),
        step_(step),
        row_(row),
        catalog_(catalog),
        notes_(notes),
        outline_(draft.outlines[step]),
        insert_(*outline_.insert),
        table_(catalog.table(outline_.table)) {
    for (std::size_t i = 0; i < draft.inputs.size(); ++i) {
      const Input& input = draft.inputs[i];
      if (input.step == step && input.role == ValuePosition::Role::inserted && input.row == row)
        inputs_.push_back(i);
    }
  }

  void freshen() {
    if (table_ != nullptr) {
      for (const db::Relation::Key& key : table_->keys) freshen_known(key);
      return;
    }
    for (const std::size_t input : inputs_) {
      if (!is_handled({draft_.inputs[input].column}) && seems_unique(draft_, input, catalog_))
        make_fresh(input, guessed_type(input));
      const Strings& target = insert_.conflict_target;
      if (ignores_conflicts() && draft_.inputs[input].source == Input::Source::sampled &&
          (target.empty() ? inputs_.size() == 1 : target == Strings{draft_.inputs[input].column}))
        renew_share(input, guessed_type(input));
    }
    const auto is_new = [this](std::size_t input) { return has_new_value(draft_.inputs[input]); };
    if (!can_skip_conflicts() || any_of(inputs_, is_new)) return;
    // A row with an id that others refer to is seldom a mere link between two tables.
    const bool may_be_link = !returns_used_id(draft_, step_, catalog_);
    const Strings key = likely_key(draft_, inputs_, may_be_link);
    if (key.empty()) return;
    Amendment& amendment = draft_.amendments[step_];
    amendment.skips_conflicts = amendment.is_key_guessed = true;
    amendment.unresolved_keys = {join(key, ", ")};
  }

 private:
  /// By the application's own ON CONFLICT, whose hot keys must stay hot.
  bool is_handled(const Strings& key) const {
    const auto is_target = [&](const std::string& column) {
      return contains(insert_.conflict_target, column);
    };
    return insert_.handles_conflicts && (insert_.conflict_target.empty() || all_of(key, is_target));
  }

  bool ignores_conflicts() const {
    return insert_.handles_conflicts && !draft_.clauses[step_].updates_on_conflict;
  }

  /// An idempotency key is new in most transactions, but a dump from the log's end has them all.
  void renew_share(std::size_t index, const std::string& type) {
    const Input& key = draft_.inputs[index];
    if (key.filled < enough_for_share || 2 * key.distinct < key.filled) return;
    make_fresh(index, type);
    draft_.variables[key.variable].keep_for_explore(
        static_cast<int>(100 * key.distinct / key.filled));
  }

  std::optional<std::size_t> input_of(const std::string& column) const {
    for (const std::size_t input : inputs_) {
      if (draft_.inputs[input].column == column) return input;
    }
    return std::nullopt;
  }

  bool can_skip_conflicts() const { return insert_.is_outermost && !insert_.handles_conflicts; }

  bool has_new_value(const Input& input) const {
    // What is computed from a read is new unless two operations race, as in the application.
    return input.source == Input::Source::computed ||
           (input.source != Input::Source::sampled && draft_.variables[input.variable].is_new);
  }

  bool cannot_repeat(const std::string& column) const {
    if (const std::optional<std::size_t> index = input_of(column)) {
      const Input& input = draft_.inputs[*index];
      return input.filled == 0 || has_new_value(input);
    }
    const Strings& named = insert_.columns;
    const std::size_t position = position_in(named, column);
    const std::vector<bool>& computed = insert_.computed[row_];
    if (position < named.size()) return position < computed.size() && computed[position];
    return table_->column(column)->has_new_default;
  }

  void freshen_known(const db::Relation::Key& key) {
    const Strings& columns = key.columns;
    const auto is_new = [this](const std::string& column) { return cannot_repeat(column); };
    const auto is_given = [this](const std::string& column) {
      return contains(insert_.columns, column);
    };
    if ((is_handled(columns) && !ignores_conflicts()) || any_of(columns, is_new) ||
        none_of(columns, is_given)) {
      return;
    }
    std::optional<std::size_t> best;
    for (const std::string& column : columns) {
      const std::optional<std::size_t> input = input_of(column);
      if (!input || key.is_exclusion || table_->references.count(column) > 0 ||
          draft_.inputs[*input].source != Input::Source::sampled ||
          type_of(*table_->column(column)).empty() ||
          (columns.size() > 1 && is_looked_up_elsewhere(draft_, *input, catalog_))) {
        continue;
      }
      if (!best || draft_.inputs[*input].distinct > draft_.inputs[*best].distinct) best = input;
    }
    if (is_handled(columns)) {
      if (best) renew_share(*best, type_of(*table_->column(draft_.inputs[*best].column)));
      return;
    }
    if (best) return make_fresh(*best, type_of(*table_->column(draft_.inputs[*best].column)));
    const bool can_skip = can_skip_conflicts();
    draft_.amendments[step_].skips_conflicts = can_skip;
    if (can_skip) return add_once(draft_.amendments[step_].unresolved_keys, join(columns, ", "));
    add_once(notes_.warnings,
             unresolved_key(outline_.table, join(columns, ", ")) +
                 "A repeated insert will fail; --expect 23505 counts that as a rollback.");
  }

  /// Empty if \fresh has nothing for it.
  static std::string type_of(const db::Relation::Column& column) {
    if (column.type == "int4" || column.type == "numeric") return "int";
    if (column.type == "int8") return "bigint";
    if (column.type == "uuid") return "uuid";
    constexpr std::string_view texts[] = {"text", "varchar", "bpchar", "citext"};
    const bool has_room = column.limit.value_or(SIZE_MAX) >= shortest_fresh_text;
    return contains(texts, column.type) && has_room ? "text" : "";
  }

  std::string guessed_type(std::size_t input) const {
    if (draft_.all_values(input, is_uuid)) return "uuid";
    if (!draft_.all_values(input, is_integer)) return "text";
    return draft_.all_values(input, fits_int) ? "int" : "bigint";
  }

  /// Small numbers can be equal by chance, as when two sequences go in step.
  bool shares_key(const Input& other, std::size_t index) const {
    const Input& key = draft_.inputs[index];
    if (other.value_class != key.value_class || other.source != Input::Source::sampled ||
        other.is_added())
      return false;
    if (&other == &key) return true;
    if (other.role == ValuePosition::Role::inserted && other.step == step_ && other.row != row_)
      return false;
    if (refers_to(other, key.table, key.column, catalog_)) return true;
    if (const db::Relation::Reference* const parent =
            catalog_.reference(other.table, other.column)) {
      // It follows a parent that follows the key.
      return any_of(draft_.inputs, [&](const Input& each) {
        return each.step < other.step && each.role == ValuePosition::Role::inserted &&
               is_same_table(each.table, parent->table) && each.column == parent->column &&
               shares_key(each, index);
      });
    }
    return !draft_.all_values(index, is_integer) ||
           (key.distinct > 2 && other.step >= step_ && !is_id(other));
  }

  void make_fresh(std::size_t index, std::string type) {
    std::vector<Input*> users;
    for (Input& other : draft_.inputs) {
      if (shares_key(other, index)) users.push_back(&other);
    }
    // An application may keep these in text columns, and a CHECK may count on their form.
    if (type == "text" && draft_.all_values(index, is_uuid)) type = "uuid";
    const bool is_text = type == "text";
    if (const std::size_t limit = is_text ? text_limit(index, users) : SIZE_MAX; limit != SIZE_MAX)
      type += fmt::format(" {}", limit);
    const std::size_t variable = draft_.add_variable({index, "", is_text, type, true});
    for (Input* user : users) {
      user->source = Input::Source::fresh;
      user->variable = variable;
    }
    const Input& key = draft_.inputs[index];
    add_once(
        notes_.keys,
        fmt::format("{}.{} gets fresh values{}.", key.table.bare(),
                    key.column.empty() ? fmt::format("(column {})", key.position + 1) : key.column,
                    table_ == nullptr ? ", since it looks unique" : ""));
  }

  std::size_t text_limit(std::size_t index, const std::vector<Input*>& users) const {
    std::size_t limit = SIZE_MAX;
    for (const Input* user : users) {
      const db::Relation* const table = catalog_.table(user->table);
      const db::Relation::Column* const column =
          table == nullptr ? nullptr : table->column(user->column);
      if (column != nullptr) limit = std::min(limit, column->limit.value_or(SIZE_MAX));
    }
    if (table_ != nullptr) return limit;
    // The column is known to hold only as much as the log has put in it. An address keeps its @.
    limit = shortest_fresh_text;
    for (const std::vector<InputValue>& row : draft_.rows) {
      const std::string_view text = row[index].text;
      limit = std::max(limit, character_count(text));
      if (const std::size_t at = text.rfind('@'); at != std::string_view::npos)
        limit = std::max(limit, script::fresh_text_length + character_count(text.substr(at)));
    }
    return limit;
  }

  Draft& draft_;
  std::size_t step_;
  std::size_t row_;
  KnownTables& catalog_;
  Notes& notes_;
  const Outline& outline_;
  const Insert& insert_;
  const db::Relation* table_;
  std::vector<std::size_t> inputs_;
};

}  // namespace

void note_skipped_conflicts(const Draft& draft, Notes& notes) {
  for (std::size_t step = 0; step < draft.amendments.size(); ++step) {
    if (!draft.amendments[step].skips_conflicts) continue;
    const sql::QualifiedName& table = draft.outlines[step].table;
    for (const std::string& key : draft.amendments[step].unresolved_keys) {
      if (draft.amendments[step].is_key_guessed) {
        add_once(notes.keys,
                 fmt::format("{} ({}) may be a key, so its inserts got ON CONFLICT DO NOTHING.",
                             table.bare(), key));
      } else {
        add_once(notes.warnings,
                 unresolved_key(table, key) +
                     "Its inserts got ON CONFLICT DO NOTHING, so a repeated one writes nothing.");
      }
    }
  }
}

void freshen_keys(Draft& draft, std::size_t step, KnownTables& catalog, Notes& notes) {
  for (std::size_t row = 0; row < draft.outlines[step].insert->computed.size(); ++row)
    RowKeys(draft, step, row, catalog, notes).freshen();
}

}  // namespace pgconc::import
