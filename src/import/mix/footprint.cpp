#include "footprint.hpp"

#include "pgconc/base/scan.hpp"
#include "pgconc/sql/clauses.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t most_footprints = 20'000;
constexpr std::size_t long_value = 6;

}  // namespace

const FootprintReader::OfForm& FootprintReader::of(const sql::Form& form) {
  if (const auto found = forms_.find(form.hash); found != forms_.end()) return found->second;
  if (forms_.size() == most_footprints) forms_.clear();
  OfForm& made = forms_[form.hash];
  const sql::Outline outline(form);
  made.values = outline.places.size();
  if (form.kind != sql::Form::Kind::work) return made;
  Footprint& whole = made.whole;
  const sql::Clauses clauses(form, outline);
  const bool writes = outline.verb == "insert" || outline.verb == "update" ||
                      outline.verb == "delete" || outline.verb == "merge";
  (writes ? whole.written : whole.read) = table_bit(hash_of(outline.table.bare()));
  whole.inserted = outline.insert ? whole.written : 0;
  whole.takes_ids = form.is_select && outline.tables.empty() && outline.table.bare() == "nextval";
  whole.is_opaque = !writes && !form.only_reads_tables && !whole.takes_ids;
  for (const auto* terms : {&clauses.conditions, &clauses.written}) {
    for (const sql::Clauses::Term& term : *terms) {
      if (!term.has_value()) continue;
      whole.keys.push_back({hash_of(term.table.bare()),
                            term.column.empty() ? 0 : hash_of(term.column), term.place,
                            term.sign == "=", terms == &clauses.written && !outline.insert,
                            writes});
    }
  }
  return made;
}

void FootprintReader::read(const history::SentTransaction& sent, Footprint& footprint) {
  footprint.keys.clear();
  footprint = {std::move(footprint.keys)};
  values_.clear();
  for (std::string_view rest = sent.values; !rest.empty();) {
    values_.push_back(rest.substr(1, rest.find('\0') - 1));
    rest.remove_prefix(values_.back().size() + 2);
  }
  std::size_t first = 0;
  for (const history::ShapeStep& step : sent.shape.steps) {
    if (step.savepoint > 0) continue;
    const OfForm& form = of(*step.form);
    footprint.read |= form.whole.read & ~footprint.written;
    footprint.written |= form.whole.written;
    footprint.inserted |= form.whole.inserted;
    footprint.is_opaque = footprint.is_opaque || form.whole.is_opaque;
    footprint.takes_ids = footprint.takes_ids || form.whole.takes_ids;
    for (Footprint::Key key : form.whole.keys) {
      const std::string_view value = values_.at(first + key.value);
      key.value = hash_of(value);
      key.is_long = value.size() >= long_value;
      footprint.keys.push_back(key);
    }
    first += form.values;
  }
}

}  // namespace pgconc::import
