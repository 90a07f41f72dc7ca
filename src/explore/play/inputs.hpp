#pragma once

#include <array>
#include <tuple>

#include "pgconc/script/evaluator.hpp"

namespace pgconc::explore {

/// Narrows every random draw to two values, the same for all the transactions of a schedule. That
/// is what makes their inputs collide.
struct Focus {
  enum class Kind : std::uint8_t {
    near,       ///< `value` and the next, or the nearest two that the range has
    ends,       ///< the lowest and the highest
    scattered,  ///< any two; `value` is their seed
  };

  Kind kind = Kind::near;
  std::int64_t value = INT64_MIN;
  /// For \sample, by the file's name.
  std::map<std::string, std::array<std::size_t, 2>> rows;

  std::array<std::int64_t, 2> within(std::int64_t low, std::int64_t high) const;
  bool operator<(const Focus& other) const {
    return std::tie(kind, value, rows) < std::tie(other.kind, other.value, other.rows);
  }
};

/// For each draw of a transaction, from the lowest bit up, which of the two values it gets.
using Picks = std::uint16_t;
inline constexpr int most_picks = 16;

/// The draws of one transaction.
class FocusedDraws final : public script::Draws {
 public:
  /// `focus` must outlive it.
  FocusedDraws(const Focus& focus, Picks picks) : focus_(focus), picks_(picks) {}

  std::int64_t integer(std::int64_t low, std::int64_t high) override;
  std::size_t row(const script::Samples& samples) override;
  /// For SQL's own random(), as setseed takes it.
  double seed();

  int count() const { return count_; }
  /// For a retry, which draws the same again.
  void rewind(int count) { count_ = count; }
  const std::set<std::int64_t>& lows() const { return lows_; }

 private:
  std::size_t next_pick() { return (picks_ >> (count_++ % most_picks)) & 1U; }

  const Focus& focus_;
  Picks picks_;
  int count_ = 0;
  std::set<std::int64_t> lows_;
};

}  // namespace pgconc::explore
