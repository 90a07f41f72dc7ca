#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <set>

#include "pgconc/report/report.hpp"
#include "report/formats/html/svg.hpp"
#include "report/formats/palette.hpp"
#include "report/formats/workbook/sheet.hpp"
#include "report/model/chart_scales.hpp"
#include "report/sections/sections.hpp"
#include "report/views/views.hpp"
#include "samples.hpp"

namespace pgconc::report {
namespace {

using namespace std::chrono_literals;
using results::Results;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Strings numbered_tasks(int count) {
  Strings tasks;
  for (int i = 0; i < count; ++i) tasks.push_back("task" + std::to_string(i));
  return tasks;
}

Chart chart_of(Chart::Kind kind, const std::vector<std::vector<std::optional<Point>>>& series) {
  Chart chart{kind, "title", "x", "y", Strings(series[0].size(), "label")};
  for (const auto& points : series) chart.series.push_back({"series", points});
  return chart;
}

TEST(Palette, KeepsTwelveSeriesApartWithOrWithoutColour) {
  std::set<std::uint32_t> colors;
  std::set<std::pair<Marker, bool>> shapes;
  for (std::size_t i = 0; i < most_series; ++i) {
    colors.insert(series_style(i).color);
    shapes.emplace(series_style(i).marker, series_style(i).dashed);
  }
  EXPECT_EQ(colors.size(), 12U);
  EXPECT_EQ(shapes.size(), 12U);
}

TEST(Figures, ShareMoreLinesThanCanBeFollowedEvenlyAmongCharts) {
  const Results results = measured({product_of(numbered_tasks(13), {{"threads", counts({1, 2})}})});
  const Matrix matrix(results);
  const std::vector<Chart> charts = sweep_figures(matrix, matrix.levels[2]).at(0).charts;
  ASSERT_EQ(charts.size(), 3U);
  EXPECT_EQ(charts[0].series.size(), 5U);
  EXPECT_EQ(charts[2].title, "serializable: time ms by threads (3 of 3)");
  ASSERT_EQ(charts[2].series.size(), 3U);
  EXPECT_EQ(charts[2].series[2].name, "task12");
  EXPECT_DOUBLE_EQ(charts[2].series[2].points[1]->y, 6);
  EXPECT_NEAR(charts[2].series[2].points[1]->ci95->high, 6.298, 0.001);
}

TEST(Figures, InARowHaveOneScaleAndTheSameSeries) {
  Chart low = chart_of(Chart::Kind::lines, {{Point{100}, Point{480}}});
  Chart high = chart_of(Chart::Kind::lines, {{Point{100}, Point{480, {{400, 590}}}}});
  Chart other = low;
  high.series[0].name = "second";
  other.y_title = "another measure";
  const std::vector<Chart> charts = in_rows({low, other, high});
  EXPECT_EQ(svg::value_scale(charts[0]).high, 600);
  EXPECT_EQ(svg::value_scale(charts[1]).high, 600);
  EXPECT_EQ(svg::value_scale(charts[2]).high, 500);
  EXPECT_EQ(charts[1].series.at(0).name, "series");
  EXPECT_EQ(charts[0].series.at(1).name, "second");
  const std::string html = render(Document{"", {}, {{"", {charts[0], charts[1]}}}}, Format::html);
  EXPECT_EQ(html.find("<ul>"), html.rfind("<ul>"));
}

TEST(Figures, NeverAreASingleBar) {
  for (const Axes& axes : {Axes{{"isolation", {"serializable"}}}, Axes{}}) {
    for (const Format format : {Format::html, Format::xlsx}) {
      for (const Section& section :
           build_document(measured({product_of({"a"}, axes)}), format).sections) {
        for (const Block& block : section.blocks) {
          const auto* const chart = std::get_if<Chart>(&block);
          if (chart == nullptr || chart->kind != Chart::Kind::bars) continue;
          EXPECT_EQ(chart->labels.size() * chart->series.size(), 3U) << chart->title;
        }
      }
    }
  }
}

TEST(Figures, AreBoundedInNumberAndSaySo) {
  const Results results = measured({product_of(numbered_tasks(40), {{"threads", counts({1, 2})}})});
  EXPECT_THAT(render(results, Format::html), HasSubstr("Only the first 36 of 40 charts are drawn"));
}

TEST(Curves, StopAtThePercentileThatTheTransactionsSupport) {
  Results results = measured({product_of({"a"}, {{"isolation", {"serializable"}}})});
  results::Histogram& latency = results.cells[0].histograms.latency;
  latency.clear();
  for (int i = 1; i <= 150; ++i) latency.record(i * 1ms);
  const Chart chart = percentile_charts(Matrix(results)).at(0);
  EXPECT_THAT(chart.labels, ElementsAre("50", "75", "90", "95", "99"));
  EXPECT_NEAR(chart.series[0].points[2]->y, 135, 1.35);
}

TEST(Curves, ShowAStallAsNoThroughputAndNoLatency) {
  Results results = measured({product_of({"a"}, {{"isolation", {"serializable"}}})});
  results.cells[0].duration_ms = 1000;
  results.cells[0].runs.resize(1);
  results.cells[0].runs[0].series = {{0, 500, 20, 0, 0, 1, 3}, {500, 500, 0}};
  const std::vector<Chart> charts = time_charts(Matrix(results));
  ASSERT_EQ(charts.size(), 2U);
  EXPECT_THAT(charts[0].x, ElementsAre(0.5, 1));
  EXPECT_EQ(charts[0].series[0].points[0]->y, 40);
  EXPECT_EQ(charts[0].series[0].points[1]->y, 0);
  EXPECT_EQ(charts[1].series[0].points[0]->y, 3);
  EXPECT_FALSE(charts[1].series[0].points[1]);
}

RC_GTEST_PROP(Scale, HoldsItsRangeAndHasTicksWithinIt, (bool log)) {
  const double low = std::pow(10, *rc::gen::inRange(-400, 700) / 100.0);
  const double high = low * std::pow(10, *rc::gen::inRange(0, 600) / 100.0);
  const Scale scale = Scale::around(low, high, log);
  RC_ASSERT(scale.low <= low * 1.000001);
  RC_ASSERT(scale.high >= high * 0.999999);
  const std::vector<Tick> ticks = scale.ticks();
  RC_ASSERT(ticks.size() >= 2U);
  for (const Tick& tick : ticks) {
    const double shown = to_number(replace_all(tick.label, ",", "")).value();
    RC_ASSERT(std::abs(shown - tick.value) <= 1e-6 * tick.value);
  }
}

TEST(Svg, BreaksALineWhereAPointIsMissing) {
  const Chart chart = chart_of(Chart::Kind::lines, {{Point{1}, Point{2}, std::nullopt, Point{3}}});
  EXPECT_THAT(svg::draw_plot(chart).elements,
              ContainsRegex(R"(class="line" d="M[0-9. ]+L[0-9. ]+M[0-9. ]+")"));
}

TEST(Svg, MakesRoomForTheSumOfStackedAreas) {
  const Chart chart = chart_of(Chart::Kind::stacked_areas, {{Point{6}}, {Point{4}}});
  EXPECT_EQ(svg::value_scale(chart).high, 10);
}

TEST(Svg, DrawsEveryKindWithMarksWhateverTheValues) {
  for (const auto kind : {Chart::Kind::lines, Chart::Kind::bars, Chart::Kind::stacked_areas}) {
    for (const double value : {0.0, -1.0, 1e12, double(NAN)}) {
      Chart chart = chart_of(kind, {{Point{value, {{-5, 5}}}, std::nullopt}});
      chart.log_y = value == 0;
      chart.marks = {{1, "a step"}};
      const std::string html = render(Document{"", {}, {{"", {chart}}}}, Format::html);
      EXPECT_EQ(has_text(html, ">a step</text>"), kind != Chart::Kind::bars);
      EXPECT_THAT(html, Not(ContainsRegex("[^a-z](nan|inf)")));
    }
  }
}

/// Gives the number of charts.
std::size_t expect_tied_to_their_numbers(const Document& document) {
  std::size_t count = 0;
  for (const Sheet& sheet : lay_out(document)) {
    for (const SheetChart& placed : sheet.charts) {
      ++count;
      for (std::size_t i = 0; i < placed.values.size(); ++i) {
        const Series& series = placed.chart->series[i];
        EXPECT_EQ(sheet.rows.at(placed.names[i].row).at(placed.names[i].column).text, series.name);
        auto [at, last] = placed.values[i];
        std::size_t& step = at.row == last.row ? at.column : at.row;
        for (const std::optional<Point>& point : series.points) {
          const SheetCell& cell = sheet.rows.at(at.row).at(at.column);
          EXPECT_EQ(cell.number, point ? std::optional(point->y) : std::nullopt);
          EXPECT_EQ(cell.text.empty(), !point) << "a spreadsheet plots text as zero";
          ++step;
        }
      }
    }
  }
  return count;
}

TEST(Sheets, TieEveryChartToTheCellsWithItsNumbers) {
  plan::Product product = product_of({"insert", "a", "b"}, {{"rows", counts({1, 2, 3})}});
  product.limits.duration = 1s;
  double time = 0;
  Results results = measured({product}, [&](const results::Cell&) { return ++time; });
  results.cells[4].runs.clear();
  results.cells[4].status = results::Status::skipped;
  // The summary's. Then of tps and p99: lines for each level, two swept tasks, and bars for the
  // other.
  EXPECT_EQ(expect_tied_to_their_numbers(build_document(results, Format::xlsx)),
            1 + 2U * (3 + 2 + 1));
}

RC_GTEST_PROP(Sheets, BreakNoPageWithinAChartOrOverfillOne, ()) {
  Section section{"sheet"};
  for (int blocks = *rc::gen::inRange(1, 12); blocks > 0; --blocks) {
    const auto labels = *rc::gen::inRange<std::size_t>(1, 70);
    const auto kind = *rc::gen::element(Chart::Kind::lines, Chart::Kind::bars);
    section.blocks.emplace_back(
        chart_of(kind, {std::vector<std::optional<Point>>(labels, Point{1})}));
    if (*rc::gen::arbitrary<bool>()) section.blocks.emplace_back(Note{"", "text"});
  }
  const Document document{"", {}, {section}};
  const Sheet sheet = lay_out(document).at(0);
  std::vector<std::size_t> ends = sheet.page_breaks;
  ends.push_back(sheet.rows.size());
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    // Landscape A4 has 680 pixels between its margins.
    RC_ASSERT((end - start + 1) * row_height * sheet.print_scale <= 680U * 100);
    for (const SheetChart& placed : sheet.charts) {
      RC_ASSERT(end <= placed.corner.row || end >= placed.corner.row + placed.height / row_height);
    }
    start = end;
  }
}

TEST(Sheets, AddATableForAChartThatHasNone) {
  const Chart chart =
      chart_of(Chart::Kind::lines, {{Point{1}, std::nullopt}, {Point{3}, Point{4}}});
  EXPECT_EQ(expect_tied_to_their_numbers({"title", {}, {{"", {chart, chart}}}}), 2U);
}

TEST(Sheets, HaveNamesThatExcelTakes) {
  const Section section{"Against 'a/b[1].sql' and much more than fits", {Note{"", "text"}}};
  const Document document{"", {}, {section, section}};
  const std::vector<Sheet> sheets = lay_out(document);
  EXPECT_EQ(sheets[0].name, "Against a b 1 .sql and much mo…");
  EXPECT_EQ(sheets[1].name, "Against a b 1 .sql and m… 2");
}

}  // namespace
}  // namespace pgconc::report
