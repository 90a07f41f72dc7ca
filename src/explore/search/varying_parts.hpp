#pragma once

#include <set>

#include "../tables/changes.hpp"

namespace pgconc::explore {

/// The parts of one column that differ between correct runs: all of it, or some members of a JSON
/// value, as when a document has the time of its last change.
class VaryingParts {
 public:
  /// Takes those parts out of a value of the column.
  void mask(std::optional<std::string>& value) const;

  /// Adds the parts in which the column's values differ between two runs, in any order. False if
  /// they hold something other than clocks and random tokens.
  bool learn(const Values& first, const Values& second);

  void add(const VaryingParts& other) {
    is_whole_ |= other.is_whole_;
    paths_.insert(other.paths_.begin(), other.paths_.end());
  }
  bool is_whole() const { return is_whole_; }

 private:
  bool is_whole_ = false;
  std::set<std::string> paths_;  ///< as JSON pointers, with * for the index in any array
};

}  // namespace pgconc::explore
