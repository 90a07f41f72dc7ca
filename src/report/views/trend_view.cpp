#include <fmt/core.h>

#include <set>

#include "../sections/sections.hpp"
#include "views.hpp"

namespace pgconc::report {
namespace {

using analysis::History;
using analysis::TrendStep;

/// Up to this many cells fit side by side, with a row for each file.
constexpr std::size_t few_cells = 3;

/// The day alone if that tells the files apart, and the time alone if they share the day.
Strings dates_of(const analysis::Trend& trend) {
  Strings whole;
  Strings days;
  Strings times;
  for (const analysis::SavedResults* file : trend.files) {
    const Strings parts = split(whole.emplace_back(date_text(file->results)), ' ');
    days.push_back(parts.front());
    times.push_back(parts.back());
  }
  const std::size_t different_days = std::set(days.begin(), days.end()).size();
  if (different_days == days.size()) return days;
  return different_days == 1 ? times : whole;
}

/// Whether every figure is of the order-entry task, whose unit is new orders.
bool counts_orders(const analysis::Trend& trend) {
  Cells cells;
  for (const History& history : trend.histories) append(cells, history.cells);
  const Cells finished =
      cells_where(cells, [](auto& cell) { return cell.status == results::Status::ok; });
  return !finished.empty() && cells_where(finished, has_orders) == finished;
}

class TrendView {
 public:
  TrendView(const analysis::Trend& trend, bool details)
      : trend_(trend),
        details_(details),
        axes_(axes_across_files(trend)),
        dates_(dates_of(trend)),
        in_orders_(counts_orders(trend)) {}

  Document document() const {
    Section throughput{"Throughput"};
    throughput.add(files_table());
    if (trend_.histories.size() > few_cells) throughput.add(cells_table());
    const std::string unit = in_orders_ ? "New orders per minute" : "Transactions a second";
    throughput.add(Note{"", unit + ". ± is the 95% interval of the mean; ! marks a failed check.",
                        Tone::muted});
    if (in_orders_) throughput.add(disclaimer());
    const std::string span = fmt::format("{}, from {} to {} UTC", trend_.files.size(),
                                         date_text(trend_.files.front()->results),
                                         date_text(trend_.files.back()->results));
    Document document{"Trend", {{"Files", span}}};
    // Files from `pgconc watch` have waits alone.
    if (!trend_.histories.empty() || trend_.observed.waits.empty()) {
      std::vector<Chart> all = charts();
      Section lead{"Summary", {conclusion()}, Section::Place::lead};
      if (!all.empty()) lead.add(all.front());
      Section rest{"Charts"};
      if (!all.empty())
        rest.blocks =
            with_few_charts(gathered(in_rows({all.begin() + 1, all.end()})), most_sheet_charts);
      document.sections = {std::move(lead), std::move(throughput), steps(), std::move(rest)};
    }
    document.sections.push_back({"Waits, over all files", waits_table("", trend_.observed)});
    return document;
  }

 private:
  Field point_field(const Cell* cell) const {
    if (cell == nullptr || cell->status != results::Status::ok) return throughput_field(cell);
    return marked(in_orders_ ? nopm_field(*cell) : estimate_field(cell->summary.tps), *cell);
  }

  Table files_table() const {
    const std::size_t shown = trend_.histories.size() > few_cells ? 0 : trend_.histories.size();
    const Cells cells = mapped(trend_.histories, &History::latest);
    const Strings axes = shown > 1 ? differing_axes(cells, axes_) : axes_;
    TableBuilder table(shown > 1 ? describe_shared(cells, axes_) : "");
    for (std::size_t file = 0; file < trend_.files.size(); ++file) {
      table.start_row();
      table.label("date", dates_[file]);
      table.text("file", trend_.files[file]->name).optional = shown > 0;
      for (std::size_t i = 0; i < shown; ++i)
        table.number(describe_shared({cells[i]}, axes),
                     point_field(trend_.histories[i].cells[file]));
    }
    return table.finish();
  }

  Table cells_table() const {
    TableBuilder table("", axes_);
    for (const History& history : trend_.histories) {
      table.start_row(*history.latest);
      for (std::size_t i = 0; i < dates_.size(); ++i)
        table.number(dates_[i], point_field(history.cells[i]));
    }
    return table.finish();
  }

  Blocks steps_table() const {
    TableBuilder table("", axes_);
    for (const History& history : trend_.histories) {
      const std::optional<TrendStep>& step = history.largest_step;
      if (!step || (!details_ && step->change.verdict == results::Verdict::no_clear_change))
        continue;
      table.start_row(*history.latest);
      table.text("at", dates_[step->to]);
      table.text("change", step_field(step->change));
      if (!details_) continue;
      table.number("ratio", ratio_field(step->change));
      table.number("95% interval", interval_field(step->change)).optional = true;
    }
    return table.blocks();
  }

  static Field step_field(const results::Change& change) {
    return analysis::is_clear(change) ? change_field(change) : verdict_field(change);
  }

  Note conclusion() const {
    Note note{"", "No cell has throughput in two of the files.", Tone::plain, "",
              Note::Style::conclusion};
    const History* history = trend_.largest ? &trend_.histories[*trend_.largest] : nullptr;
    if (history == nullptr || !history->largest_step) return note;
    const TrendStep& step = *history->largest_step;
    const std::string where =
        fmt::format("from {} to {}", trend_.files[step.from]->name, trend_.files[step.to]->name);
    if (step.change.verdict == results::Verdict::no_clear_change) {
      note.text = "No cell's throughput changed clearly from one file to the next.";
    } else {
      const Field field = step_field(step.change);
      note.text =
          fmt::format("Largest step: {} {}.", said_of(*history->latest, axes_, field.text), where);
      note.tone = field.tone == Tone::muted ? Tone::plain : field.tone;
    }
    return note;
  }

  Section steps() const {
    const char* const meaning =
        "A ratio is of throughput to that in the file before, so above 1 is faster. Verdicts "
        "allow for the number of steps, and a clear step outranks any that may be noise.";
    const Blocks table = steps_table();
    if (table.empty()) return {};
    return {"Largest steps",
            gathered(table, small_print({details_ ? meaning : ""}),
                     differences_table("what else changed there", trend_.differences))};
  }

  /// A line for each of `histories`, which differ in their level alone.
  Chart chart_of(const std::vector<const History*>& histories, const Strings& shared_axes) const {
    const std::string subject = describe_shared({histories.front()->latest}, shared_axes);
    Chart chart{Chart::Kind::lines, subject + ": throughput by date", "date (UTC)",
                in_orders_ ? "NOPM" : "tps", dates_};
    std::optional<TrendStep> largest;
    double highest = 0;
    for (const History* history : histories) {
      Series& series = chart.series.emplace_back();
      series.name = plan::isolation_words(history->latest->isolation);
      for (const Cell* cell : history->cells) {
        const Field field = point_field(cell);
        highest = std::max(highest, field.number.value_or(0));
        series.points.push_back(point_of(field));
      }
      if (const auto& step = history->largest_step; step && outranks(*step, largest))
        largest = step;
    }
    if (largest && analysis::is_clear(largest->change))
      chart.marks = {{static_cast<double>(largest->to), worded_ratio_field(largest->change).text}};
    // The mark's label goes above the lines.
    chart.y_range = results::Interval{0, 1.15 * highest};
    return chart;
  }

  /// The one with the largest step of all comes first.
  std::vector<Chart> charts() const {
    const Strings axes = without_axis(axes_, plan::isolation_axis);
    auto groups = grouped_by(pointers_to(trend_.histories), [&](const History* history) {
      return mapped(axes,
                    [&](const std::string& axis) { return history->latest->condition(axis); });
    });
    const History* const first = trend_.largest ? &trend_.histories[*trend_.largest] : nullptr;
    sort_by(groups, [&](const auto& group) { return !contains(group, first); });
    return mapped(groups, [&](const auto& group) { return chart_of(group, axes); });
  }

  const analysis::Trend& trend_;
  bool details_;
  Strings axes_;
  Strings dates_;
  bool in_orders_;
};

}  // namespace

Strings axes_across_files(const analysis::Trend& trend) {
  return distinguishing_axes(mapped(trend.histories, &History::latest));
}

Document trend_view(const analysis::Trend& trend, bool details) {
  return TrendView(trend, details).document();
}

}  // namespace pgconc::report
