#pragma once

#include "pgconc/results/observation.hpp"

namespace pgconc::report {

/// What a backend is waiting for, in a word or two: "row lock". Several events may mean the same.
std::string meaning_of(const results::Wait& wait);

/// The meaning with the largest share, and that share. There must be a wait.
std::pair<std::string, double> top_meaning(const results::Observation& observed);

}  // namespace pgconc::report
