#pragma once

#include <map>
#include <unordered_map>

#include "pauses.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/history/transactions.hpp"

namespace pgconc::import {

using history::Doubts;
using history::Obstacle;
using history::Shape;
using history::ShapeStep;
using sql::Form;

/// A value of more bytes is no key, but a document or the like.
inline constexpr std::size_t widest_key = 200;

/// One transaction of a shape.
struct Row {
  std::string values;  ///< packed; see `Shapes::Group::values_of`
  Doubts doubts;
  std::uint64_t order = 0;  ///< as `SentTransaction::order`
};

/// Counts the transactions of each shape, and keeps a uniform sample of their values. When its
/// memory is full it keeps fewer values, or forgets the rarest shapes.
class Shapes {
 public:
  struct Group {
    Shape shape;
    Strings comments;  ///< of its first transaction
    LoggedPauses pauses;
    std::int64_t count = 0;
    std::vector<Row> rows;  ///< some of the transactions; at least one
    /// Once the rows take much memory, further ones have these in place of their wide values, so
    /// that there is room for their keys. Each is packed, and by its position.
    std::map<std::size_t, std::string> wide_values;
    std::size_t row_bytes = 0;
    std::size_t shape_bytes = 0;
    bool is_full = false;  ///< from now on a row only ever replaces another
    std::int64_t first_seen = 0;

    /// They point into the group.
    std::vector<sql::InputValue> values_of(const Row& row) const;
  };

  explicit Shapes(std::size_t most_bytes = std::size_t{48} << 20U) : most_bytes_(most_bytes) {}

  void add(const history::SentTransaction& sent);

  /// The most frequent first.
  std::vector<const Group*> ranked() const;
  /// The number of transactions whose shapes were forgotten.
  std::int64_t forgotten() const { return forgotten_; }
  std::int64_t remembered() const { return added_ - forgotten_; }

 private:
  void keep_row(Group& group, const history::SentTransaction& sent);
  std::string values_to_keep(Group& group, const std::string& packed);
  void trim(Group& group);
  void make_room();

  std::size_t most_bytes_;
  std::size_t most_row_bytes_ = std::size_t{8} << 20U;  ///< in each group
  std::unordered_map<std::uint64_t, Group> groups_;
  std::size_t bytes_ = 0;
  std::int64_t added_ = 0;
  std::int64_t forgotten_ = 0;
  Random random_;  ///< with a fixed seed, so that one log always gives the same files
};

}  // namespace pgconc::import
