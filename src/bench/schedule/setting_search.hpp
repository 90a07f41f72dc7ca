#pragma once

#include <array>

#include "rounds.hpp"

namespace pgconc::bench {

/// The ends of the range, in the setting's own unit. Throws `UsageError`.
std::array<double, 2> range_of(const Tune& tune, const db::Setting& setting);

/// As a value of an axis: an integer if it is whole.
plan::Value setting_value(double number);

/// Searches under the conditions of the cell `reference`, which has no value of the setting yet and
/// gets the server's own. Probes and the winner join `job` and `results` as cells of their own.
/// False if it was cut short.
bool tune(Job& job, std::size_t reference, Rounds& rounds, results::Results& results);

}  // namespace pgconc::bench
