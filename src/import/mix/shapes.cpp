#include "shapes.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t most_rows = 10'000;
constexpr auto borrowed = static_cast<sql::InputValue::Kind>('w');

std::size_t bytes_of(const Row& row) {
  return 2 * sizeof(std::string) + row.values.size();
}

}  // namespace

void Shapes::add(const history::SentTransaction& sent) {
  const Shape& shape = sent.shape;
  Group& group = groups_[shape.hash()];
  if (group.count++ == 0) {
    group.shape = shape;
    group.comments = sent.comments;
    group.first_seen = added_;
    group.shape_bytes = 2 * sizeof(Group);
    for (const ShapeStep& step : shape.steps)
      group.shape_bytes += sizeof step + LoggedPauses::step_bytes + step.form->bytes;
    for (const std::string& comment : sent.comments)
      group.shape_bytes += sizeof(std::string) + comment.size();
    bytes_ += group.shape_bytes;
  }
  ++added_;
  group.pauses.add(sent);
  keep_row(group, sent);
  while (bytes_ > most_bytes_) make_room();
}

/// Reservoir sampling: every transaction of the group is as likely to be kept as any other.
void Shapes::keep_row(Group& group, const history::SentTransaction& sent) {
  const std::size_t place = group.is_full ? random_.up_to(group.count - 1) : group.rows.size();
  if (group.is_full && place >= group.rows.size()) return;
  std::string values = values_to_keep(group, sent.values);
  bytes_ -= group.row_bytes;
  if (group.is_full) {
    group.row_bytes -= bytes_of(group.rows[place]);
    values.swap(group.rows[place].values);
    group.rows[place].doubts = sent.doubts;
    group.rows[place].order = sent.order;
  } else {
    group.rows.push_back({std::move(values), sent.doubts, sent.order});
  }
  group.row_bytes += bytes_of(group.rows[place]);
  bytes_ += group.row_bytes;
  group.is_full = group.is_full || group.rows.size() == most_rows;
  trim(group);
}

std::string Shapes::values_to_keep(Group& group, const std::string& packed) {
  if (packed.size() <= widest_key || group.row_bytes < most_row_bytes_ / 4) return packed;
  std::string kept;
  std::size_t position = 0;
  for (const sql::InputValue& value : sql::unpack(packed)) {
    const bool is_wide = value.text.size() > widest_key;
    if (is_wide && group.wide_values.count(position) == 0) {
      sql::pack(group.wide_values[position], value);
      group.shape_bytes += value.text.size();
      bytes_ += value.text.size();
    }
    sql::pack(kept, is_wide ? sql::InputValue{borrowed, {}} : value);
    ++position;
  }
  return kept;
}

std::vector<sql::InputValue> Shapes::Group::values_of(const Row& row) const {
  std::vector<sql::InputValue> values = sql::unpack(row.values);
  for (const auto& [position, packed] : wide_values) {
    if (position < values.size() && values[position].kind == borrowed)
      values[position] = sql::unpack(packed).front();
  }
  return values;
}

void Shapes::trim(Group& group) {
  while (group.row_bytes > most_row_bytes_ && group.rows.size() > 1) {
    std::swap(group.rows[random_.up_to(group.rows.size() - 1)], group.rows.back());
    group.row_bytes -= bytes_of(group.rows.back());
    bytes_ -= bytes_of(group.rows.back());
    group.rows.pop_back();
    group.is_full = true;
  }
}

void Shapes::make_room() {
  std::size_t spare_rows = 0;
  for (const auto& [hash, group] : groups_) spare_rows += group.row_bytes - bytes_of(group.rows[0]);
  if (spare_rows > bytes_ / 2) {
    most_row_bytes_ -= most_row_bytes_ / 4 + (most_row_bytes_ > 0 ? 1 : 0);
    // In a fixed order, since each draws from the generator.
    for (const Group* ranked_group : ranked()) {
      Group& group = groups_.at(ranked_group->shape.hash());
      trim(group);
      group.rows.shrink_to_fit();
    }
    return;
  }
  const std::vector<const Group*> all = ranked();
  for (std::size_t i = all.size() / 2; i < all.size(); ++i) {
    forgotten_ += all[i]->count;
    bytes_ -= all[i]->shape_bytes + all[i]->row_bytes;
    groups_.erase(all[i]->shape.hash());
  }
}

std::vector<const Shapes::Group*> Shapes::ranked() const {
  std::vector<const Group*> all;
  for (const auto& [hash, group] : groups_) all.push_back(&group);
  std::sort(all.begin(), all.end(), [](const Group* one, const Group* other) {
    return std::pair(-one->count, one->first_seen) < std::pair(-other->count, other->first_seen);
  });
  return all;
}

}  // namespace pgconc::import
