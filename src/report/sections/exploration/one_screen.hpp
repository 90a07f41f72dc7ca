#pragma once

#include "pgconc/report/document.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::report {

/// The terminal's summary of the explorations: as much as fits 40 lines of 80 columns.
Document one_screen(const results::Results& results);

}  // namespace pgconc::report
