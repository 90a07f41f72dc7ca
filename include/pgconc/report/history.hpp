#pragma once

#include <optional>
#include <string>

#include "pgconc/analysis/gate.hpp"
#include "pgconc/analysis/trend.hpp"
#include "pgconc/report/report.hpp"

/// Reports on more than one results file, in any format.
namespace pgconc::report {

/// Points into the two files, which must outlive it.
struct ComparisonReport {
  const analysis::SavedResults& before;
  const analysis::SavedResults& after;
  analysis::Comparison comparison;
  std::optional<analysis::Gate> gate;
};

std::string render(const ComparisonReport& report, Format format, const Terminal& terminal = {});
std::string render(const analysis::Trend& trend, Format format, const Terminal& terminal = {});

}  // namespace pgconc::report
