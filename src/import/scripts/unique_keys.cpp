#include <fmt/core.h>

#include "draft.hpp"
#include "pgconc/script/script.hpp"

namespace pgconc::import {
namespace {

/// So many values, all different, are seldom chance.
constexpr std::size_t enough_to_be_unique = 20;
/// Fresh text of fewer characters would soon repeat.
constexpr std::size_t shortest_fresh_text = 6;

/// In lower case and without underscores, so that order_id and orderId are the same.
std::string squeezed(const std::string& name) {
  return replace_all(to_lower(name), "_", "");
}

bool is_named_after(const std::string& name, const TableName& table, const std::string& column) {
  const std::string own = squeezed(name);
  const std::string key = squeezed(column);
  if (own == key) return key != "id";
  if (!ends_with(own, key)) return false;
  const std::string stem = own.substr(0, own.size() - key.size());
  const std::string tables = squeezed(table.name);
  return ends_with(tables, stem) || ends_with(tables, stem + "s") ||
         ends_with(tables, stem + "es") ||
         ends_with(tables, stem.substr(0, stem.size() - 1) + "ies");
}

bool ends_with_any(const std::string& name, std::initializer_list<std::string_view> endings) {
  return std::any_of(endings.begin(), endings.end(),
                     [&](std::string_view ending) { return ends_with(name, ending); });
}

/// One word, such as a code or an address, and not a date or a number.
bool is_token(const Value& value) {
  const std::string_view text = value.text;
  const auto belongs = [](char c) {
    return is_letter(c) || is_digit(c) || !is_ascii(c) || contains(std::string_view("-_.@+"), c);
  };
  return std::all_of(text.begin(), text.end(), belongs) &&
         std::any_of(text.begin(), text.end(), is_letter) && !to_number(text) && text != "t" &&
         text != "f" && value.kind != Value::Kind::boolean;
}

/// The unique keys of one row of one insert.
class RowKeys {
 public:
  RowKeys(Draft& draft, std::size_t step, std::size_t row, Catalog& catalog, Notes& notes)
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
      if (input.step == step && input.role == Place::Role::inserted && input.row == row)
        inputs_.push_back(i);
    }
  }

  void freshen() {
    if (table_ != nullptr) {
      for (const Table::Key& key : table_->keys) freshen_known(key);
      return;
    }
    for (const std::size_t input : inputs_) {
      if (!is_handled({draft_.inputs[input].column}) && seems_unique(input))
        make_fresh(input, guessed_type(input));
    }
  }

 private:
  /// By the application's own ON CONFLICT, whose hot keys must stay hot.
  bool is_handled(const Strings& key) const {
    const auto is_target = [&](const std::string& column) {
      return contains(insert_.conflict_target, column);
    };
    return insert_.handles_conflicts &&
           (insert_.conflict_target.empty() || std::all_of(key.begin(), key.end(), is_target));
  }

  std::optional<std::size_t> input_of(const std::string& column) const {
    for (const std::size_t input : inputs_) {
      if (draft_.inputs[input].column == column) return input;
    }
    return std::nullopt;
  }

  bool cannot_repeat(const std::string& column) const {
    if (const std::optional<std::size_t> index = input_of(column)) {
      const Input& input = draft_.inputs[*index];
      return input.filled == 0 ||
             (input.source != Input::Source::sampled && draft_.variables[input.variable].is_new);
    }
    const Strings& named = insert_.columns;
    const std::size_t position = std::find(named.begin(), named.end(), column) - named.begin();
    const std::vector<bool>& computed = insert_.computed[row_];
    if (position < named.size()) return position < computed.size() && computed[position];
    return table_->column(column)->has_new_default;
  }

  void freshen_known(const Table::Key& key) {
    const Strings& columns = key.columns;
    const auto is_new = [this](const std::string& column) { return cannot_repeat(column); };
    const auto is_given = [this](const std::string& column) {
      return contains(insert_.columns, column);
    };
    if (is_handled(columns) || std::any_of(columns.begin(), columns.end(), is_new) ||
        std::none_of(columns.begin(), columns.end(), is_given)) {
      return;
    }
    std::optional<std::size_t> best;
    for (const std::string& column : columns) {
      const std::optional<std::size_t> input = input_of(column);
      if (!input || key.is_exclusion || table_->references.count(column) > 0 ||
          draft_.inputs[*input].source != Input::Source::sampled ||
          type_of(*table_->column(column)).empty() ||
          (columns.size() > 1 && is_looked_up_elsewhere(*input))) {
        continue;
      }
      if (!best || draft_.inputs[*input].distinct > draft_.inputs[*best].distinct) best = input;
    }
    if (best) return make_fresh(*best, type_of(*table_->column(draft_.inputs[*best].column)));
    const bool can_skip = insert_.is_outermost && !insert_.handles_conflicts;
    draft_.amendments[step_].skips_conflicts = can_skip;
    add_once(
        notes_.warnings,
        fmt::format(
            "Not resolved: the key {} ({}) has no column that can take a fresh value. {}",
            outline_.table.name, join(columns, ", "),
            can_skip ? "Its inserts got ON CONFLICT DO NOTHING, so a repeated one writes nothing."
                     : "A repeated insert will fail; --expect 23505 counts that as a rollback."));
  }

  /// Empty if \fresh has nothing for it.
  static std::string type_of(const Table::Column& column) {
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

  /// Then it names a row that exists, in a table that this one may refer to.
  bool is_looked_up_elsewhere(std::size_t index) const {
    const Input& input = draft_.inputs[index];
    return std::any_of(draft_.inputs.begin(), draft_.inputs.end(), [&](const Input& other) {
      return other.step < step_ && other.value_class == input.value_class &&
             other.role == Place::Role::compared && !other.table.is(input.table) &&
             (input.distinct > 1 || refers_to(input, other.table, other.column, catalog_));
    });
  }

  /// Without a schema, the column's name and its values are all the evidence there is.
  bool seems_unique(std::size_t index) const {
    const Input& input = draft_.inputs[index];
    if (input.source != Input::Source::sampled || !input.never_repeats() ||
        is_looked_up_elsewhere(index)) {
      return false;
    }
    const bool is_word = draft_.all_values(index, is_token) || draft_.all_values(index, is_uuid);
    if (!is_word && !draft_.all_values(index, is_integer)) return false;
    const std::string name = squeezed(input.column);
    if (name == "id" || is_named_after(input.column, input.table, "id")) return true;
    if (is_word && ends_with_any(name, {"email", "username", "login", "slug", "token", "key",
                                        "requestid", "externalid", "messageid", "eventid"})) {
      return true;
    }
    if (name == "uuid" || name == "guid") return true;
    // Any other id is most likely a foreign key.
    if (input.filled < enough_to_be_unique || ends_with(name, "id")) return false;
    return is_word || ends_with_any(name, {"number", "no", "key"}) ||
           (name.empty() && input.position == 0);
  }

  /// Small numbers can be equal by chance, as when two sequences go in step.
  bool shares_key(const Input& other, std::size_t index) const {
    const Input& key = draft_.inputs[index];
    if (other.value_class != key.value_class || other.source != Input::Source::sampled)
      return false;
    if (&other == &key) return true;
    if (other.role == Place::Role::inserted && other.step == step_ && other.row != row_)
      return false;
    if (refers_to(other, key.table, key.column, catalog_)) return true;
    if (catalog_.reference(other.table, other.column) != nullptr) return false;
    return !draft_.all_values(index, is_integer) ||
           (key.distinct > 2 && other.step >= step_ && !ends_with(squeezed(other.column), "id"));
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
        fmt::format("{}.{} gets fresh values{}.", key.table.name,
                    key.column.empty() ? fmt::format("(column {})", key.position + 1) : key.column,
                    table_ == nullptr ? ", since it looks unique" : ""));
  }

  std::size_t text_limit(std::size_t index, const std::vector<Input*>& users) const {
    std::size_t limit = SIZE_MAX;
    for (const Input* user : users) {
      const Table* const table = catalog_.table(user->table);
      const Table::Column* const column = table == nullptr ? nullptr : table->column(user->column);
      if (column != nullptr) limit = std::min(limit, column->limit.value_or(SIZE_MAX));
    }
    if (table_ != nullptr) return limit;
    // The column is known to hold only as much as the log has put in it. An address keeps its @.
    limit = shortest_fresh_text;
    for (const std::vector<Value>& row : draft_.rows) {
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
  Catalog& catalog_;
  Notes& notes_;
  const Outline& outline_;
  const Insert& insert_;
  const Table* table_;
  std::vector<std::size_t> inputs_;
};

}  // namespace

bool refers_to(const Input& input, const TableName& table, const std::string& column,
               Catalog& catalog) {
  if (!input.has_column() || input.column.empty()) return false;
  if (input.table.is(table) && input.column == column) return true;
  if (const Table::Reference* const parent = catalog.reference(input.table, input.column))
    return parent->table.is(table) && parent->column == column;
  return is_named_after(input.column, table, column);
}

void freshen_keys(Draft& draft, std::size_t step, Catalog& catalog, Notes& notes) {
  for (std::size_t row = 0; row < draft.outlines[step].insert->computed.size(); ++row)
    RowKeys(draft, step, row, catalog, notes).freshen();
}

}  // namespace pgconc::import
