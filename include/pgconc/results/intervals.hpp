#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::results {

/// What a 95% interval over the cell's runs leaves out on each side. See `allow_for_stopping`.
inline double tail_of_intervals(const Cell& cell) {
  // The first is from simulations; the tests of `Stopping` repeat them.
  return cell.stops_when_precise ? 0.0125 : 0.025;
}

}  // namespace pgconc::results
