#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/history.hpp"

/// Each report on several files has three forms: a document for people, and for programs a table
/// with one value to a field, and JSON.
namespace pgconc::report {

/// `details` adds the statistics behind each verdict.
Document comparison_view(const ComparisonReport& report, bool details);
Table tidy_comparison(const ComparisonReport& report);
std::string comparison_json(const ComparisonReport& report);

Document trend_view(const analysis::Trend& trend, bool details);
Table tidy_trend(const analysis::Trend& trend);
std::string trend_json(const analysis::Trend& trend);

/// The axes that name the cells of all the files.
Strings axes_across_files(const analysis::Comparison& comparison);
Strings axes_across_files(const analysis::Trend& trend);

}  // namespace pgconc::report
