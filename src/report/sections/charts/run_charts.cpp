// Charts of what happened within cells.

#include <fmt/core.h>

#include "../sections.hpp"

namespace pgconc::report {
namespace {

/// A percentile, as the one transaction in `one_in` that is slower.
struct TailPercentile {
  std::string_view label;
  double one_in;
};
constexpr TailPercentile ranks[] = {{"50", 2},     {"75", 4},      {"90", 10},
                                    {"95", 20},    {"99", 100},    {"99.5", 200},
                                    {"99.9", 1e3}, {"99.99", 1e4}, {"99.999", 1e5}};

/// A curve ends where its transactions are too few to have the percentile.
Series percentile_series(const Cell& cell, std::string name) {
  Series series{std::move(name)};
  const results::Histogram& latency = cell.histograms.latency;
  for (const TailPercentile& rank : ranks) {
    if (rank.one_in > static_cast<double>(latency.count())) break;
    series.points.emplace_back(Point{to_milliseconds(latency.percentile(1 - 1 / rank.one_in))});
  }
  return series;
}

void add_percentile_charts(std::vector<Chart>& charts, const Matrix& matrix, const Cells& group) {
  const Cells cells =
      cells_where(group, [](const Cell& cell) { return cell.histograms.latency.count() > 1; });
  if (cells.empty()) return;
  Strings differing = differing_axes(cells, matrix.axes);
  if (differing.empty()) differing = matrix.axes;
  const std::size_t each = lines_in_each_chart(cells.size());
  for (std::size_t first = 0; first < cells.size(); first += each) {
    const std::string title =
        describe_shared(cells, with_level(matrix.axes)) + piece_suffix(first, each, cells.size());
    Chart& chart =
        charts.emplace_back(Chart{Chart::Kind::lines, title, "percentile", "latency ms"});
    std::size_t longest = 0;
    for (std::size_t i = first; i < std::min(cells.size(), first + each); ++i) {
      chart.series.push_back(percentile_series(*cells[i], describe_shared({cells[i]}, differing)));
      longest = std::max(longest, chart.series.back().points.size());
    }
    for (Series& series : chart.series) series.points.resize(longest);
    for (std::size_t i = 0; i < longest; ++i) {
      chart.labels.emplace_back(ranks[i].label);
      chart.x.push_back(ranks[i].one_in);
    }
    chart.log_x = true;
    choose_y_scale(chart);
  }
}

/// A line where something begins, and another where it ends if that can be told from the first.
void mark_span(Chart& chart, TimeScale scale, double start_ms, double length_ms, double step_ms,
               std::string label) {
  const auto x_of = [&](double time_ms) {
    return std::clamp(scale.x_of(time_ms), chart.x.front(), chart.x.back());
  };
  chart.marks.push_back({x_of(start_ms), std::move(label)});
  if (length_ms > step_ms) chart.marks.push_back({x_of(start_ms + length_ms), ""});
}

void mark_outages(Chart& chart, const results::Run& run, TimeScale scale) {
  for (const results::Outage& outage : run.outages) {
    if (outage.start_ms + outage.length_ms < 0 || outage.start_ms > run.elapsed_ms) continue;
    // One label says what all the lines are.
    mark_span(chart, scale, outage.start_ms, outage.length_ms, run.series.front().length_ms,
              chart.marks.empty() ? "outage" : "");
  }
}

/// Runs by count differ in length, and so perhaps in the length of their intervals.
const std::vector<results::SeriesPoint>& longest_series(const Cell& cell) {
  const results::Run* const first = cell.runs.data();
  const auto is_shorter = [](const auto& a, const auto& b) { return a.elapsed_ms < b.elapsed_ms; };
  return std::max_element(first, first + std::min(cell.runs.size(), most_lines), is_shorter)
      ->series;
}

/// Runs are not averaged, which would hide a stall in one of them.
template <typename Read>
Chart time_chart(const Matrix& matrix, const Cell& cell, const std::string& measure,
                 const Read& read) {
  const std::vector<results::SeriesPoint>& intervals = longest_series(cell);
  const TimeScale scale(intervals.back().start_ms);
  Chart chart{Chart::Kind::lines, said_of(cell, matrix.axes, measure), scale.title(), measure};
  if (cell.runs.size() > most_lines) chart.title += fmt::format(", first {} runs", most_lines);
  for (const results::SeriesPoint& interval : intervals)
    scale.extend(chart, interval.start_ms + interval.length_ms);
  for (std::size_t run = 0; run < std::min(cell.runs.size(), most_lines); ++run) {
    Series& series = chart.series.emplace_back(Series{fmt::format("run {}", run + 1)});
    const std::vector<results::SeriesPoint>& own = cell.runs[run].series;
    for (const results::SeriesPoint& interval : intervals) {
      auto* const covering = first_where(own, [&](const auto& point) {
        return point.start_ms + point.length_ms > interval.start_ms;
      });
      series.points.push_back(covering == nullptr ? std::nullopt
                                                  : point_of(std::invoke(read, *covering)));
    }
    if (cell.runs[run].events.empty()) mark_outages(chart, cell.runs[run], scale);
  }
  for (const results::Event& event : cell.runs.front().events) {
    mark_span(chart, scale, event.start_ms, event.length_ms, intervals.front().length_ms,
              split(event.what, '/').back());
  }
  return chart;
}

/// The first of those with the most checkpoints, since they come at other times in each.
std::vector<Chart> waits_of_one_run(const Matrix& matrix, const Cell& cell) {
  const auto run =
      greatest_by(cell.runs, [](const auto& each) { return each.timeline.checkpoints_ms.size(); });
  return wait_chart(fmt::format("{}: waits in run {}", describe_shared({&cell}, matrix.axes),
                                run - cell.runs.begin() + 1),
                    run->observed, run->timeline, TimeScale(longest_series(cell).back().start_ms));
}

}  // namespace

std::vector<Chart> percentile_charts(const Matrix& matrix) {
  std::vector<Chart> charts;
  if (matrix.cells.size() <= most_lines) {
    add_percentile_charts(charts, matrix, matrix.cells);
    return charts;
  }
  for (const Level& level : matrix.levels) {
    const std::vector<Line> lines = matrix.lines_of(level);
    Cells together = level.unswept;
    for (const Line& line : lines) {
      const Cells ran = cells_where(line.cells, has_runs);
      if (lines.size() <= few_lines) {
        add_percentile_charts(charts, matrix, ran);
      } else if (!ran.empty()) {
        together.push_back(ran.back());
      }
    }
    add_percentile_charts(charts, matrix, together);
  }
  return charts;
}

std::vector<Chart> time_charts(const Matrix& matrix) {
  std::vector<Chart> charts;
  for (const Cell* cell : matrix.cells) {
    // A burst is over before it has a course to show.
    const std::size_t fewest_points = cell->duration_ms ? 2 : 20;
    const auto is_short = [&](const auto& run) { return run.series.size() < fewest_points; };
    if (cell->runs.empty() || any_of(cell->runs, is_short)) continue;
    charts.push_back(time_chart(matrix, *cell, "tps", &results::SeriesPoint::tps));
    charts.push_back(time_chart(matrix, *cell, "p99 ms", &results::SeriesPoint::p99_ms));
    append(charts, waits_of_one_run(matrix, *cell));
  }
  return charts;
}

}  // namespace pgconc::report
