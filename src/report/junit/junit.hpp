#pragma once

#include "pgconc/report/history.hpp"

/// JUnit's XML, for the test pages of CI systems. It agrees with the exit status: there is a
/// failure if that is 3, and otherwise an error if it is 1.
namespace pgconc::report {

/// Of a benchmark or of explorations.
std::string write_junit(const results::Results& results);

/// Of a comparison that has a gate.
std::string write_junit(const ComparisonReport& report);

}  // namespace pgconc::report
