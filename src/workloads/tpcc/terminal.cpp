#include "terminal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pgconc::workloads::tpcc {
namespace {

/// In seconds, by kind (clause 5.2.5).
constexpr std::array<double, kind_count> keying_times = {18, 3, 2, 2, 2};
constexpr std::array<double, kind_count> mean_think_times = {12, 12, 10, 5, 5};

}  // namespace

OrderTerminal::OrderTerminal(const Deck& deck, Home home, std::uint64_t seed)
    : deck_(&deck), random_(seed), home_(home), next_(deal()) {}

void OrderTerminal::stagger() {
  // Some ten to twenty cycles, after which the start is forgotten.
  Duration due = -from_seconds(200 + 200 * random_.fraction());
  while (due <= Duration::zero()) {
    begin();
    due += idle_time();
  }
  first_wait_ = due;
}

Duration OrderTerminal::idle_time() {
  if (first_wait_ > Duration::zero()) return std::exchange(first_wait_, Duration::zero());
  const double means = std::min(-std::log(1 - random_.fraction()), 10.0);
  return from_seconds(means * mean_think_times[static_cast<std::size_t>(kind_)] +
                      keying_times[static_cast<std::size_t>(next_)]);
}

Kind OrderTerminal::begin() {
  inputs_seed_ = random_.next();
  kind_ = std::exchange(next_, deal());
  return kind_;
}

/// Drawing without replacement is shuffling, with five counts to remember instead of the cards.
Kind OrderTerminal::deal() {
  if (undealt_ == Deck{}) undealt_ = *deck_;
  int card = uniform(random_, 1, std::accumulate(undealt_.begin(), undealt_.end(), 0));
  std::size_t kind = 0;
  while (card > undealt_[kind]) card -= undealt_[kind++];
  --undealt_[kind];
  return static_cast<Kind>(kind);
}

}  // namespace pgconc::workloads::tpcc
