#include "pgconc/report/history.hpp"

#include "../formats/formats.hpp"
#include "../junit/junit.hpp"
#include "../model/changes.hpp"
#include "../sections/waits.hpp"
#include "history_views.hpp"

namespace pgconc::report {
namespace {

/// Pages and workbooks have room for all.
bool wants_details(Format format, const Terminal& terminal) {
  return terminal.details || (format != Format::table && format != Format::markdown);
}

}  // namespace

Strings axes_across_files(const analysis::Comparison& comparison) {
  Cells cells = cells_of(*comparison.after);
  cells.insert(cells.end(), comparison.only_before.begin(), comparison.only_before.end());
  return distinguishing_axes(cells);
}

Strings axes_across_files(const analysis::Trend& trend) {
  Cells cells;
  for (const analysis::History& history : trend.histories) cells.push_back(history.latest);
  return distinguishing_axes(cells);
}

std::string render(const ComparisonReport& report, Format format, const Terminal& terminal) {
  if (format == Format::json) return comparison_json(report);
  if (format == Format::csv) return draw_csv(tidy_comparison(report));
  if (format == Format::junit && report.gate) return write_junit(report);
  return render(comparison_view(report, wants_details(format, terminal)), format, terminal);
}

std::string render(const analysis::Trend& trend, Format format, const Terminal& terminal) {
  if (format == Format::json) return trend_json(trend);
  if (format == Format::csv) {
    return draw_csv(trend.histories.empty() ? tidy_waits(trend.observed) : tidy_trend(trend));
  }
  return render(trend_view(trend, wants_details(format, terminal)), format, terminal);
}

}  // namespace pgconc::report
