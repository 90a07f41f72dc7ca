#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "pgconc/base/clock.hpp"

/// Quantities as users type them. The parsers throw `UsageError`.
namespace pgconc {

/// "500us", "1.5ms", "30s", "5m", "2h". Only zero may go without a unit.
Duration parse_duration(std::string_view text);

/// A whole number of the largest unit that allows one; `parse_duration` reads it back exactly.
std::string format_duration(Duration duration);

/// A whole number from `low` to `high`.
std::int64_t parse_count(std::string_view text, std::int64_t low, std::int64_t high);

/// "2.5%" is 0.025. The sign is required, since "0.1" could mean either 10% or 0.1%.
double parse_percentage(std::string_view text);

}  // namespace pgconc
