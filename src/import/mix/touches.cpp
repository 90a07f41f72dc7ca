#include "touches.hpp"

#include "pgconc/base/scan.hpp"
#include "pgconc/sql/clauses.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t most_forms = 20'000;
constexpr std::size_t long_value = 6;

}  // namespace

const TouchReader::OfForm& TouchReader::of(const sql::Form& form) {
  if (const auto found = forms_.find(form.hash); found != forms_.end()) return found->second;
  if (forms_.size() == most_forms) forms_.clear();
  OfForm& made = forms_[form.hash];
  const sql::Outline outline(form);
  made.values = outline.places.size();
  if (form.kind != sql::Form::Kind::work) return made;
  Touches& whole = made.whole;
  const sql::Clauses clauses(form, outline);
  const bool writes = outline.verb == "insert" || outline.verb == "update" ||
                      outline.verb == "delete" || outline.verb == "merge";
  if (tables_.size() == most_forms) tables_.clear();
  const std::size_t table =
      tables_.emplace(hash_of(outline.table.bare()), tables_.size()).first->second;
  (writes ? whole.written : whole.read) = std::uint64_t{1} << (table % 64);
  whole.inserted = outline.insert ? whole.written : 0;
  whole.takes_ids = form.is_select && outline.tables.empty() && outline.table.bare() == "nextval";
  whole.is_opaque = !writes && !form.only_reads_tables && !whole.takes_ids;
  for (const auto* terms : {&clauses.conditions, &clauses.written}) {
    for (const sql::Clauses::Term& term : *terms) {
      if (!term.has_value()) continue;
      whole.keys.push_back(
          {hash_of(term.table.bare()), term.column.empty() ? 0 : hash_of(term.column), term.place,
           term.sign == "=", terms == &clauses.written && !outline.insert, writes});
    }
  }
  const bool has_equality = any_of(whole.keys, [](const auto& key) { return key.is_equality; });
  whole.aggregated = clauses.is_aggregate() ? whole.read : 0;
  whole.picked = clauses.has_limit || has_equality ? whole.read : 0;
  return made;
}

void TouchReader::read(const history::SentTransaction& sent, Touches& touches) {
  touches.keys.clear();
  touches = {std::move(touches.keys)};
  values_.clear();
  for (std::string_view rest = sent.values; !rest.empty();) {
    values_.push_back(rest.substr(1, rest.find('\0') - 1));
    rest.remove_prefix(values_.back().size() + 2);
  }
  std::size_t first = 0;
  for (const history::ShapeStep& step : sent.shape.steps) {
    if (step.savepoint > 0) continue;
    const OfForm& form = of(*step.form);
    touches.read |= form.whole.read & ~touches.written;
    touches.picked |= form.whole.picked;
    touches.aggregated |= form.whole.aggregated;
    touches.written |= form.whole.written;
    touches.inserted |= form.whole.inserted;
    touches.is_opaque = touches.is_opaque || form.whole.is_opaque;
    touches.takes_ids = touches.takes_ids || form.whole.takes_ids;
    for (Touches::ColumnValue key : form.whole.keys) {
      const std::string_view value = values_.at(first + key.value);
      key.value = hash_of(value);
      key.is_long = value.size() >= long_value;
      touches.keys.push_back(key);
    }
    first += form.values;
  }
}

}  // namespace pgconc::import
