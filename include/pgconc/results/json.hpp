#pragma once

#include <string>
#include <string_view>

#include "pgconc/results/results.hpp"

namespace pgconc::results {

/// Rises only when a key changes its meaning. Adding a key does not raise it, since readers
/// ignore keys that they do not know.
inline constexpr int format_version = 1;

std::string to_json(const Results& results);

/// Throws `UsageError`, naming `origin` and the cause, for a truncated, foreign or newer file.
Results from_json(std::string_view text, const std::string& origin);

}  // namespace pgconc::results
