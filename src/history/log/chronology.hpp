#pragma once

#include <unordered_set>

#include "entry.hpp"

namespace pgconc::history {

/// Notices logs that run backwards, or that have the same stretch twice.
class Chronology {
 public:
  /// Each message that is a statement.
  void add(const Entry& entry);

  bool is_backwards() const { return steps_back_ > 2 * steps_on_ + 2; }
  bool has_repeats() const { return has_repeats_; }

 private:
  std::optional<LogTime> last_;
  std::int64_t steps_on_ = 0;
  std::int64_t steps_back_ = 0;
  /// Hashes of the first statement of some moments: those whose own hash has no bit of `mask_`.
  /// The low bits of each are the moment's.
  std::unordered_set<std::uint64_t> seen_;
  std::uint64_t mask_ = 0;
  LogTime last_repeat_ = 0;
  int repeats_in_a_row_ = 0;  ///< each of a later moment
  bool has_repeats_ = false;
};

}  // namespace pgconc::history
