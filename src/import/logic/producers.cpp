#include "producers.hpp"

#include "../mix/joiner.hpp"

namespace pgconc::import {
namespace {

/// With fewer, a key may never repeat by chance.
constexpr std::size_t fewest_consumed = 10;

/// By its value, the row that has it in that place. Empty if any repeats.
std::map<std::string_view, std::size_t> rows_by_value(const WholeRows& whole, std::size_t place) {
  std::map<std::string_view, std::size_t> rows;
  for (const std::vector<InputValue>& row : whole.rows) {
    if (row[place].is_list() || !rows.emplace(row[place].text, rows.size()).second) return {};
  }
  return rows;
}

/// The place of the key that the statement uses up.
std::optional<std::size_t> consumed_place(const Form& form, const Outline& outline) {
  if (outline.tables.empty() && !outline.table.is_empty() && !outline.places.empty()) return 0;
  const sql::Clauses clauses(form, outline);
  const auto is_rewritten = [&](const Term& condition) {
    return any_of(clauses.written,
                  [&](const Term& term) { return term.column == condition.column; });
  };
  const std::vector<Term>& conditions = clauses.conditions;
  if (outline.verb != "delete" && none_of(conditions, is_rewritten)) return std::nullopt;
  const auto key = std::find_if(conditions.begin(), conditions.end(), [&](const Term& term) {
    return term.sign == "=" && !is_rewritten(term);
  });
  return key == conditions.end() ? std::nullopt : std::optional(key->place);
}

class Consumer {
 public:
  /// The step must be the operation's only write.
  Consumer(ScriptSource& candidate, std::size_t step, KnownTables& catalog)
      : candidate_(candidate),
        catalog_(catalog),
        step_(step),
        outline_(*candidate.shape->steps[step].form) {
    place_ = consumed_place(*candidate.shape->steps[step].form, outline_);
    if (!place_) return;
    key_ = *place_;
    for (std::size_t i = 0; i < step; ++i) {
      const ShapeStep& earlier = candidate.shape->steps[i];
      if (earlier.savepoint == 0) key_ += Outline(*earlier.form).places.size();
    }
    keys_ = rows_by_value(candidate.whole, key_).size();
  }

  bool consumes() const { return keys_ >= (outline_.verb == "delete" ? 3 : fewest_consumed); }

  /// False if that makes no rows for it.
  bool take(ScriptSource& producer, std::deque<Shape>& shapes) {
    std::size_t first = 0;  // of the step's values
    for (const ShapeStep& step : producer.shape->steps) {
      if (step.savepoint > 0) continue;
      const Outline outline = catalog_.outline(*step.form);
      if (outline.insert && outline.insert->computed.size() <= 1 && works_on(outline.table)) {
        for (std::size_t i = 0; i < outline.places.size(); ++i) {
          if (combine(producer, outline.table, outline.places[i].column, first + i, shapes))
            return true;
        }
        const Strings& returned = outline.insert->returned;
        const std::string id = returned.empty() || returned[0] == "*" ? "id" : returned[0];
        if (!returned.empty() && !contains(outline.insert->columns, id) && is_like_id() &&
            combine(producer, outline.table, id, std::nullopt, shapes))
          return true;
      }
      first += outline.places.size();
    }
    return false;
  }

 private:
  bool is_call() const { return outline_.tables.empty(); }
  bool is_like_id() const {
    const InputValue& value = candidate_.whole.rows[0][key_];
    return keys_ >= fewest_consumed && (is_integer(value) || is_uuid(value));
  }

  bool works_on(const sql::QualifiedName& table) const {
    if (!is_call()) return is_same_table(outline_.table, table);
    std::string stem = table.bare();
    if (ends_with(stem, "s")) stem.pop_back();
    const std::string source = to_lower(one_line(catalog_.source_of(outline_.table.bare())));
    if (source.empty()) return ends_with(outline_.table.bare(), "_" + stem);
    const std::string plain = replace_all(replace_all(source, "public.", ""), "\"", "");
    return plain.find("update " + stem) != std::string::npos ||
           plain.find("delete from " + stem) != std::string::npos;
  }

  /// `place` is that of the key among the producer's values, if the application chose it.
  bool combine(ScriptSource& producer, const sql::QualifiedName& table, const std::string& column,
               std::optional<std::size_t> place, std::deque<Shape>& shapes) {
    if (!is_call() && column != outline_.places[*place_].column) return false;
    WholeRows& own = candidate_.whole;
    const WholeRows& made = producer.whole;
    const auto made_keys =
        place ? rows_by_value(made, *place) : std::map<std::string_view, std::size_t>();
    WholeRows both;
    for (std::size_t row = 0; row < own.rows.size(); ++row) {
      const auto found = made_keys.find(own.rows[row][key_].text);
      if (place && found == made_keys.end()) continue;
      std::vector<InputValue>& values =
          both.rows.emplace_back(made.rows[place ? found->second : row % made.rows.size()]);
      values.insert(values.end(), own.rows[row].begin(), own.rows[row].end());
      both.orders.push_back(0);
    }
    if (2 * both.rows.size() < own.rows.size() || 2 * made.count < own.count) return false;
    Shape& shape = shapes.emplace_back();
    append_transaction(shape, *producer.shape);
    candidate_.produced = {shape.steps.size() + step_ + (candidate_.shape->is_block ? 1 : 0),
                           *place_, table, column};
    append_transaction(shape, *candidate_.shape);
    both.count = own.count;
    both.pauses.resize(shape.steps.size() + 1);
    producer.whole.count -= std::min(made.count, own.count);
    candidate_.shape = &shape;
    candidate_.comments.clear();
    own = std::move(both);
    return true;
  }

  ScriptSource& candidate_;
  KnownTables& catalog_;
  std::size_t step_;
  Outline outline_;
  std::optional<std::size_t> place_;
  std::size_t key_ = 0;   ///< its place among the values of all steps
  std::size_t keys_ = 0;  ///< 0 if one repeats
};

}  // namespace

void give_producers(std::vector<ScriptSource>& candidates, std::deque<Shape>& shapes,
                    KnownTables& catalog) {
  constexpr std::size_t most_tried = 200;
  const std::size_t end = std::min(candidates.size(), most_tried);
  for (std::size_t i = 0; i < end; ++i) {
    const std::vector<ShapeStep>& steps = candidates[i].shape->steps;
    const auto writes = [](const ShapeStep& step) {
      return step.form->is_operation() && !step.form->only_reads_tables;
    };
    if (count_if(steps, writes) != 1 || candidates[i].whole.count == 0) continue;
    Consumer consumer(candidates[i],
                      std::find_if(steps.begin(), steps.end(), writes) - steps.begin(), catalog);
    for (std::size_t j = 0; j < end && consumer.consumes(); ++j) {
      if (j != i && !candidates[j].produced && !candidates[j].shape->rolls_back &&
          consumer.take(candidates[j], shapes)) {
        break;
      }
    }
  }
}

}  // namespace pgconc::import
