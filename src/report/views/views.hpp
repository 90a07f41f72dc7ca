#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/history.hpp"

/// Each report has up to three forms: a document for people, and for programs JSON, and a table
/// with one value to a field, headed like the JSON's keys.
namespace pgconc::report {

/// `details` gives text every table and note, in place of the summary.
Document build_document(const results::Results& results, Format format, bool details = false);
Table tidy_results(const results::Results& results);
Table tidy_runs(const Matrix& matrix);

/// `details` adds the statistics behind each verdict.
Document comparison_view(const ComparisonReport& report, Format format, bool details);
Table tidy_comparison(const ComparisonReport& report);
std::string comparison_json(const ComparisonReport& report);

Document trend_view(const analysis::Trend& trend, bool details);
Table tidy_trend(const analysis::Trend& trend);
std::string trend_json(const analysis::Trend& trend);

/// The axes that name the cells of all the files.
Strings axes_across_files(const analysis::Comparison& comparison);
Strings axes_across_files(const analysis::Trend& trend);

}  // namespace pgconc::report
