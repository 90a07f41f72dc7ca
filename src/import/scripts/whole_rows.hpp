#pragma once

#include "../mix/mix.hpp"
#include "pgconc/sql/values.hpp"

namespace pgconc::import {

using sql::InputValue;

/// The transactions of a shape that the log has in full.
struct WholeRows {
  std::vector<std::vector<InputValue>> rows;  ///< they point into the group
  std::vector<std::uint64_t> orders;          ///< `Row::order` for each
  std::vector<std::int64_t> pauses;           ///< see `LoggedPauses::to_replay`
  std::int64_t count = 0;                     ///< in the log, of which `rows` are a sample
  Obstacle others = Obstacle::cut;            ///< why any others are left out
};

/// Tells them from the others, which takes the whole log.
class RowSieve {
 public:
  /// `mix` must outlive it.
  explicit RowSieve(const LoggedMix& mix);

  WholeRows whole_rows(const Shapes::Group& group) const;

 private:
  bool may_be_cut(const Shapes::Group& group) const;

  const LoggedMix& mix_;
  /// By a form's hash, the transactions in which a statement begins like that and goes on.
  std::unordered_map<std::uint64_t, std::int64_t> continued_;
};

bool changes_every_row(const Shape& shape);

}  // namespace pgconc::import
