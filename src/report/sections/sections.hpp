#pragma once

#include "../model/chart_scales.hpp"
#include "changes/level_ratios.hpp"
#include "charts/charted_table.hpp"
#include "notes/footnotes.hpp"
#include "pgconc/report/report.hpp"

/// What reports are made of. Each function gives nothing where the results have nothing of its
/// kind, and with `is_brief` only what a summary has room for. `views/` puts them in order.
namespace pgconc::report {

using NoteList = std::vector<Note>;
using Header = std::vector<HeaderLine>;

/// A benchmark's results, and what several parts of their report share.
struct Report {
  const results::Results& results;
  const Matrix matrix{results};
  const Footnotes footnotes{matrix};
  const LevelRatios ratios{matrix};
};

inline const Note incomplete_note{"", "INCOMPLETE: pgconc stopped before it had finished.",
                                  Tone::bad};

// The header.
Header target_lines(const results::Results& results);
/// The targets, the load in words, and what is out of the ordinary in every cell.
Header header_lines(const Matrix& matrix);
/// The same with the date and the machine, since a workbook's first page may be sent alone.
Header workbook_header(const Matrix& matrix);
/// For each simulated network and disk: what was asked for, and what was measured.
Header simulation_lines(const Cells& cells);
Header rank_lines(const Cells& cells);
/// The settings that every cell has, which the header shows.
results::Settings shared_settings(const Cells& cells);

/// What went wrong, then the answer in a sentence or two. It takes in those below.
NoteList conclusion_of(const Report& report, bool is_brief);
/// What the cells did not test, with one note for the cells that lack the same.
NoteList gap_notes(const results::Results& results, bool is_brief);
NoteList largest_sizes(const Matrix& matrix);
NoteList tuning_conclusion(const Matrix& matrix);
NoteList capacity_conclusion(const Matrix& matrix);
NoteList baseline_conclusion(const Matrix& matrix);
NoteList precision_conclusion(const Matrix& matrix);
NoteList requirements_conclusion(const Matrix& matrix);
NoteList application_conclusion(const Matrix& matrix);
NoteList events_conclusion(const Matrix& matrix);

/// The timings, in the most detailed shape that stays within a screen. That is one table, and a
/// second only for tasks outside a long sweep.
std::vector<Table> summary_tables(const Report& report);
/// Explains the marks that those tables have, and names settings that only some rows have.
NoteList summary_legend(const Report& report, const std::vector<Table>& tables);
/// What each level costs for each task, or else the course of a sweep. It has at most one chart.
ChartedTable lead_figure(const Report& report);
/// Stands in for both in a search for capacity, whose cells are only steps to an answer.
ChartedTable capacity_lead(const Matrix& matrix);
Blocks probe_tables(const Matrix& matrix);

/// The tables of each level, as brief as their number of rows calls for.
Blocks level_tables(const Report& report);
/// A row for each of `cells`, named by `axes`, and a column for each measure.
Table measures_table(const Report& report, std::string title, const Cells& cells,
                     const Strings& axes);
/// How to read those.
NoteList legend(const Matrix& matrix);
/// A sentence for each thing about the cell's runs that has no column of its own.
Strings remarks_on(const results::Results& results, const Cell& cell);
/// Those of the results as a whole.
NoteList general_notes(const results::Results& results);

/// For each task, the scripts of its mix, the statements that were timed, and their plans. If
/// `is_abridged`, a sweep over many tasks gives the scripts at its last value only.
std::vector<Table> script_tables(const Matrix& matrix, bool is_abridged);
/// If it has to be shortened, it keeps the statement's table.
Field part_name_field(const results::Part& part);
/// Of the order-entry task: each transaction's share, percentiles and retries.
Blocks mix_table(const Matrix& matrix, bool is_abridged);
/// That task's paced runs, after `mix`.
Section order_entry_section(const Matrix& matrix, Blocks mix);
/// The TPC's fair-use policy asks for it wherever its figures are shown.
Note disclaimer();
bool is_largest_sustained(const Cell& cell, const results::Results& results);
Blocks routes_table(const Matrix& matrix, bool is_brief);
/// Where `cells` are an application's, makes a document speak of requests and routes.
void speak_of_requests(const Cells& cells, Document& document);

/// The details on --baseline, --precision and --require.
std::vector<Section> criteria_sections(const Matrix& matrix, bool is_brief);
Blocks pooler_table(const Matrix& matrix, bool is_brief);
Blocks event_blocks(const Matrix& matrix, bool is_brief);
Blocks rank_table(const Matrix& matrix);
Blocks environment_table(const results::Results& results);
Blocks sql_listings(const results::Results& results);

/// Throughput, p99 and lag beside what a crash could lose, if the plan varies that.
Blocks durability_table(const Matrix& matrix);
/// The greatest of each kind of lag, for each cell or for the watch.
Blocks lag_table(const Matrix& matrix);
/// Write, flush and replay lag over time: one chart in bytes, and one in time.
std::vector<Chart> lag_charts(const std::string& subject, const results::Timeline& timeline);
/// For each cell, those of the run with the greatest lag.
std::vector<Chart> lag_charts(const Matrix& matrix);

/// Type, event, samples and share. Those below 1% share a row.
Blocks waits_table(std::string title, const results::Observation& observed);
/// One such for each cell, or one with every wait of every cell.
Blocks wait_tables(const Matrix& matrix);
Blocks all_waits_table(const Matrix& matrix);
/// Of the server and of its tables.
Blocks counter_tables(const Matrix& matrix);
Blocks watched_counter_tables(const results::Observation& observed);
/// Backends by what they wait for, over time. Nothing without two intervals to join.
std::vector<Chart> wait_chart(const std::string& title, const results::Observation& observed,
                              const results::Timeline& timeline, TimeScale scale);

/// A sentence for each of the `most` largest waits, and for each deadlock.
NoteList blocking_notes(const results::Observation& observed, std::size_t most);
NoteList blocking_notes(const Matrix& matrix);
NoteList largest_wait_note(const Matrix& matrix);
Blocks blocking_table(const Matrix& matrix);

/// A level's tasks along the sweep: a table for each measure, and one for its margins.
std::vector<ChartedTable> sweep_figures(const Matrix& matrix, const Level& level);
/// Those, and a bar for each of its other cells.
std::vector<ChartedTable> level_figures(const Matrix& matrix, const Level& level);
/// For each task, its levels side by side.
std::vector<ChartedTable> figures_across_levels(const Matrix& matrix);
/// Latency against percentile. Of a sweep over many tasks, only the last value of each.
std::vector<Chart> percentile_charts(const Matrix& matrix);
/// For each timed cell, throughput and p99 with a line for each run, and the waits of one run.
std::vector<Chart> time_charts(const Matrix& matrix);

// The reports of other commands.
Document anomalies_document(const results::Results& results, bool is_text, bool is_brief);
Document exploration_document(const results::Results& results, Format format);
/// The terminal's summary of the explorations: as much as fits 40 lines of 80 columns.
Document one_screen(const results::Results& results);
Document watch_document(const Matrix& matrix);

}  // namespace pgconc::report
