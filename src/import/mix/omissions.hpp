#pragma once

#include <map>
#include <tuple>

#include "pgconc/import/import.hpp"
#include "shapes.hpp"

namespace pgconc::import {

/// Completes "These transactions ...".
std::string_view describe(Obstacle reason);

/// The transactions that are in no script.
class Omissions {
 public:
  /// `lacks_steps` if some of its statements could not be read.
  void add(Obstacle reason, const Shape& shape, std::int64_t count = 1, bool lacks_steps = false);

  const std::map<Obstacle, std::int64_t>& totals() const { return totals_; }
  std::int64_t total(Obstacle reason) const {
    return totals_.count(reason) > 0 ? totals_.at(reason) : 0;
  }

  /// The application's operations among them that none of these shapes does, the most frequent
  /// first. Fragments of transactions and an administrator's chores are no operations.
  std::vector<OmittedOperation> untested(const std::vector<const Shape*>& scripts) const;

 private:
  std::map<Obstacle, std::int64_t> totals_;
  /// By name, reason, and a hash of its statements where a script may have the same.
  std::map<std::tuple<std::string, Obstacle, std::uint64_t>, std::int64_t> operations_;
};

}  // namespace pgconc::import
