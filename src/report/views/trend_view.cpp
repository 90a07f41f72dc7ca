#include <fmt/core.h>

#include <set>

#include "../model/changes.hpp"
#include "../model/chart_scales.hpp"
#include "../model/labels.hpp"
#include "../model/measures.hpp"
#include "../model/value_formats.hpp"
#include "../sections/order_entry.hpp"
#include "../sections/waits.hpp"
#include "history_views.hpp"

namespace pgconc::report {
namespace {

using analysis::History;
using analysis::TrendStep;
using results::Cell;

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
  Cells finished;
  for (const History& history : trend.histories) {
    for (const Cell* cell : history.cells) {
      if (cell != nullptr && cell->status == results::Status::ok) finished.push_back(cell);
    }
  }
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
    throughput.add(
        Note{"",
             fmt::format("{}. ± is the 95% interval of the mean; ! marks a failed check.",
                         in_orders_ ? "New orders per minute" : "Transactions a second"),
             Tone::muted});
    if (in_orders_) throughput.add(disclaimer());
    const std::string span = fmt::format("{}, from {} to {} UTC", trend_.files.size(),
                                         date_text(trend_.files.front()->results),
                                         date_text(trend_.files.back()->results));
    Document document{"Trend", {{"Files", span}}};
    // Files from `pgconc watch` have waits alone.
    const bool has_waits = !trend_.observed.waits.empty();
    if (!trend_.histories.empty() || !has_waits) {
      std::vector<Chart> all = charts();
      Section lead{"Summary", {conclusion()}, Section::Place::lead};
      if (!all.empty()) lead.add(all.front());
      Section rest{"Charts"};
      if (!all.empty()) add_charts(rest, in_rows({all.begin() + 1, all.end()}), most_sheet_charts);
      document.sections = {std::move(lead), std::move(throughput), steps(), std::move(rest)};
    }
    if (has_waits) {
      document.sections.push_back({"Waits, over all files", {waits_table("", trend_.observed)}});
    }
    return document;
  }

 private:
  Field point_field(const Cell* cell) const {
    if (cell == nullptr || cell->status != results::Status::ok) return throughput_field(cell);
    return marked(in_orders_ ? nopm_field(*cell) : estimate_field(cell->summary.tps), {cell});
  }

  std::string name_of(const History& history) const {
    return describe_shared({history.latest}, axes_);
  }

  Table files_table() const {
    const std::size_t shown = trend_.histories.size() > few_cells ? 0 : trend_.histories.size();
    Table table{"", {{"date"}, {"file", false, shown > 0}}};
    Cells cells;
    for (std::size_t i = 0; i < shown; ++i) cells.push_back(trend_.histories[i].latest);
    if (shown > 1) table.title = describe_shared(cells, axes_);
    const Strings axes = shown > 1 ? differing_axes(cells, axes_) : axes_;
    for (const Cell* cell : cells) table.columns.push_back({describe_shared({cell}, axes), true});
    for (std::size_t file = 0; file < trend_.files.size(); ++file) {
      std::vector<Field>& row = table.rows.emplace_back();
      row = {text_field(dates_[file]), text_field(trend_.files[file]->name)};
      for (std::size_t i = 0; i < shown; ++i) {
        row.push_back(point_field(trend_.histories[i].cells[file]));
      }
    }
    return table;
  }

  Table cells_table() const {
    Table table = labelled_table("", axes_);
    for (const std::string& date : dates_) table.columns.push_back({date, true});
    for (const History& history : trend_.histories) {
      std::vector<Field>& row = add_row(table, *history.latest, axes_);
      for (const Cell* cell : history.cells) row.push_back(point_field(cell));
    }
    return table;
  }

  Table steps_table() const {
    Table table = labelled_table("", axes_, {{"at"}, {"change"}});
    if (details_)
      table.columns.insert(table.columns.end(), {{"ratio", true}, {"95% interval", true, true}});
    for (const History& history : trend_.histories) {
      if (!history.largest_step) continue;
      const TrendStep& step = *history.largest_step;
      if (!details_ && step.change.verdict == results::Verdict::no_clear_change) continue;
      std::vector<Field>& row = add_row(table, *history.latest, axes_,
                                        {text_field(dates_[step.to]), step_field(step.change),
                                         ratio_field(step.change), interval_field(step.change)});
      row.resize(table.columns.size());
    }
    return table;
  }

  static Field step_field(const results::Change& change) {
    Field field = verdict_field(change);
    if (analysis::is_clear(change)) field.text = worded_ratio_field(change).text;
    return field;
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
      note.text = fmt::format("Largest step: {}: {} {}.", name_of(*history), field.text, where);
      note.tone = field.tone == Tone::muted ? Tone::plain : field.tone;
    }
    return note;
  }

  Section steps() const {
    Section section{"Largest steps"};
    Table table = steps_table();
    if (table.rows.empty()) return section;
    section.add(std::move(table));
    if (details_) {
      section.add(Note{
          "",
          "A ratio is of throughput to that in the file before, so above 1 is faster. Verdicts "
          "allow for the number of steps, and a clear step outranks any that may be noise.",
          Tone::muted});
    }
    if (!trend_.differences.empty()) {
      section.add(differences_table("what else changed there", trend_.differences));
    }
    return section;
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
        series.points.push_back(field.number ? std::optional(Point{*field.number, field.ci95})
                                             : std::nullopt);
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
    const Strings shared_axes = without_axis(axes_, plan::isolation_axis);
    Cells cells;
    std::map<const Cell*, const History*> histories;
    for (const History& history : trend_.histories) {
      cells.push_back(history.latest);
      histories[history.latest] = &history;
    }
    std::vector<Cells> groups = group_by(cells, shared_axes);
    const Cell* first = trend_.largest ? cells[*trend_.largest] : nullptr;
    std::stable_partition(groups.begin(), groups.end(),
                          [&](const Cells& group) { return contains(group, first); });
    std::vector<Chart> all;
    for (const Cells& group : groups) {
      std::vector<const History*> lines;
      for (const Cell* cell : group) lines.push_back(histories.at(cell));
      all.push_back(chart_of(lines, shared_axes));
    }
    return all;
  }

  const analysis::Trend& trend_;
  bool details_;
  Strings axes_;
  Strings dates_;
  bool in_orders_;
};

}  // namespace

Document trend_view(const analysis::Trend& trend, bool details) {
  return TrendView(trend, details).document();
}

}  // namespace pgconc::report
