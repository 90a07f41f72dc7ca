#include "past.hpp"

#include <deque>

namespace pgconc::import {
namespace {

using Terms = std::vector<sql::Clauses::Term>;

RowImage image_of(const Terms& terms, const sql::QualifiedName& table,
                  const sql::InputValue* values) {
  RowImage image;
  for (const sql::Clauses::Term& term : terms) {
    if (!is_same_table(term.table, table) || term.column.empty()) continue;
    if (term.sign == "null" || (term.sign == "=" && values[term.place].is_null())) {
      image[term.column] = std::nullopt;
    } else if (term.sign == "=" && !values[term.place].is_list()) {
      image[term.column] = values[term.place].text;
    }
  }
  return image;
}

/// The rows that the log has written, under each key that it shows of them.
class WrittenRows {
 public:
  explicit WrittenRows(KnownTables& catalog) : catalog_(catalog) {}

  /// A new and empty one if none has any of these keys.
  std::shared_ptr<RowImage> find(const sql::QualifiedName& table, const RowImage& known) {
    for (const std::string& key : keys_in(table, known)) {
      if (const auto found = rows_.find(key); found != rows_.end()) return found->second;
    }
    return std::make_shared<RowImage>();
  }
  void keep(const sql::QualifiedName& table, const std::shared_ptr<RowImage>& row) {
    const Strings keys = keys_in(table, *row);
    for (const std::string& key : keys) rows_[key] = row;
    if (keys.empty()) nameless_[table.bare()].push_back(*row);
  }
  /// The oldest whose key the log does not show, as a queue gives it. Empty if there is none.
  RowImage take_nameless(const sql::QualifiedName& table) {
    std::deque<RowImage>& rows = nameless_[table.bare()];
    if (rows.empty()) return {};
    RowImage oldest = std::move(rows.front());
    rows.pop_front();
    return oldest;
  }

 private:
  Strings keys_in(const sql::QualifiedName& table, const RowImage& image) {
    Strings keys;
    for (const Strings& columns : catalog_.row_keys(table)) {
      Strings words = {table.bare()};
      for (const std::string& column : columns) {
        if (const auto found = image.find(column); found != image.end() && found->second)
          words.push_back(column + "=" + *found->second);
      }
      if (words.size() > columns.size()) keys.push_back(join(words, std::string(1, '\0')));
    }
    return keys;
  }

  KnownTables& catalog_;
  std::map<std::string, std::shared_ptr<RowImage>> rows_;
  std::map<std::string, std::deque<RowImage>> nameless_;  ///< by table
};

}  // namespace

void Past::add(std::uint64_t order, std::size_t step, const Form& form, Execution&& execution) {
  // Each step of each script may go through them.
  constexpr std::size_t most_changes = 1000;
  const Execution& kept = executions.try_emplace({order, step}, std::move(execution)).first->second;
  for (const auto& [column, after] : kept.after) {
    ValueChanges& known = changes[{form.hash, column}];
    if (kept.before.count(column) > 0 && known.size() < most_changes)
      known.push_back({kept.before.at(column), after});
  }
}

const StepReader::ReadForm& StepReader::of(const Form& form) {
  if (const auto found = steps_.find(form.hash); found != steps_.end()) return found->second;
  const sql::Outline outline = catalog_.outline(form);
  return steps_.emplace(form.hash, ReadForm{outline, {form, outline}}).first->second;
}

Past past_in_log(const LoggedMix& mix, KnownTables& catalog) {
  Past past;
  WrittenRows rows(catalog);
  StepReader reader(catalog);
  for (const Opening::Logged& operation : mix.opening.operations) {
    if (operation.shape.rolls_back) continue;
    std::map<std::string, RowImage> looked_up;  // by table
    reader.read(operation, [&](std::size_t step, const sql::Outline& outline,
                               const sql::Clauses& clauses, const sql::InputValue* values) {
      const sql::QualifiedName& table = outline.table;
      const RowImage sought = image_of(clauses.conditions, table, values);
      const RowImage written = image_of(clauses.written, table, values);
      if (outline.verb == "select") looked_up[table.bare()] = sought;
      if (outline.insert) past.inserted.insert(table.bare());
      if (outline.insert && !clauses.updates_on_conflict &&
          (!outline.insert->handles_conflicts || rows.find(table, written)->empty()))
        rows.keep(table, std::make_shared<RowImage>(written));
      if (outline.verb != "update" && outline.verb != "delete") return;
      if (outline.verb == "delete") past.changed.emplace(table.bare(), "");
      for (const auto& [column, value] : written) past.changed.emplace(table.bare(), column);
      // An INSERT does not show the id that it made, but the row may have another key.
      RowImage known = sought;
      known.insert(written.begin(), written.end());
      std::shared_ptr<RowImage> row = rows.find(table, known);
      if (row->empty()) row = rows.find(table, looked_up[table.bare()]);
      if (outline.verb == "delete" && row->empty()) {
        *row = looked_up[table.bare()];
        row->merge(rows.take_nameless(table));
      }
      looked_up.erase(table.bare());
      for (const auto& [column, value] : sought) (*row)[column] = value;
      past.add(operation.order, step, *operation.shape.steps[step].form, {*row, written});
      for (const auto& [column, value] : written) (*row)[column] = value;
      for (const std::string& column : clauses.computed) row->erase(column);
      rows.keep(table, row);
    });
  }
  return past;
}

}  // namespace pgconc::import
