#include "whole_rows.hpp"

namespace pgconc::import {
namespace {

std::optional<Obstacle> fault_of(const Row& row, const std::vector<InputValue>& values,
                                 const LoggedMix& mix) {
  if (mix.damage.may_be_shortened(row.doubts.longest_line)) return Obstacle::cut;
  if (row.doubts.was_timed && !mix.log.times_quick_statements) return Obstacle::only_slow;
  const auto is_cut = [&](const InputValue& value) {
    return value.kind == InputValue::Kind::parameter && mix.parameters.may_be_cut(value.text);
  };
  if (any_of(values, is_cut)) return Obstacle::cut_parameters;
  return std::nullopt;
}

}  // namespace

RowSieve::RowSieve(const LoggedMix& mix) : mix_(mix) {
  for (const Shapes::Group* group : mix.shapes.ranked()) {
    for (const ShapeStep& step : group->shape.steps) {
      for (const std::uint64_t hash : step.form->first_lines) continued_[hash] += group->count;
    }
  }
}

bool RowSieve::may_be_cut(const Shapes::Group& group) const {
  // A transaction that may lack a line is trusted if at least as many of its shape do not.
  const auto is_doubtful = [](const Row& row) { return row.doubts.may_lack_lines; };
  const std::size_t doubtful = count_if(group.rows, is_doubtful);
  // Lines can also be lost with no trace, but for the same statement's other executions.
  const auto usually_goes_on = [&](const ShapeStep& step) {
    const auto found = continued_.find(step.form->hash);
    return found != continued_.end() && found->second >= group.count;
  };
  return 2 * doubtful > group.rows.size() || any_of(group.shape.steps, usually_goes_on) ||
         (mix_.damage.is_seen() && changes_every_row(group.shape));
}

WholeRows RowSieve::whole_rows(const Shapes::Group& group) const {
  WholeRows whole;
  if (may_be_cut(group)) return whole;
  whole.pauses = group.pauses.to_replay(group.shape);
  for (const Row& row : group.rows) {
    std::vector<InputValue> values = group.values_of(row);
    if (const std::optional<Obstacle> fault = fault_of(row, values, mix_)) {
      whole.others = *fault;
    } else {
      whole.rows.push_back(std::move(values));
      whole.orders.push_back(row.order);
    }
  }
  whole.count = group.count * static_cast<std::int64_t>(whole.rows.size()) /
                static_cast<std::int64_t>(group.rows.size());
  return whole;
}

bool changes_every_row(const Shape& shape) {
  return any_of(shape.steps, [](const ShapeStep& step) { return step.form->changes_every_row; });
}

}  // namespace pgconc::import
