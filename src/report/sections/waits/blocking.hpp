#pragma once

#include "pgconc/report/document.hpp"
#include "pgconc/results/observation.hpp"

namespace pgconc::report {

/// A sentence for each of the `most` largest waits, and for each deadlock.
std::vector<Note> blocking_notes(const results::Observation& observed, std::size_t most);

}  // namespace pgconc::report
