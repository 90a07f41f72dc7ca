#pragma once

#include <map>
#include <vector>

#include "matrix.hpp"
#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/differences.hpp"
#include "pgconc/report/document.hpp"

/// What baselines, comparisons and trends show alike.
namespace pgconc::report {

/// By the subject of each pair.
using Changes = std::map<const results::Cell*, results::Change>;

/// Of those of `pairs` that the figure bears on: p99 is judged only where the pace is set.
Changes changes_of(std::vector<analysis::Pair> pairs, const std::string& reference_name,
                   analysis::Pairing pairing, analysis::Judged figure);

/// One note for each thing that the changes of `cells` remark on.
std::vector<Note> remark_notes(const Cells& cells, const Changes& changes, const Strings& axes);

/// Rows of "reference tps, subject tps, ratio, interval, verdict", and the notes that explain them.
class ChangeTables {
 public:
  /// Cells are named by `axes`; the two sides, as in "old" and "new", head their columns.
  ChangeTables(Strings axes, std::string reference_name, std::string subject_name,
               analysis::Pairing pairing = analysis::Pairing::none);

  /// The arguments must outlive this object. `reference` may be null.
  void add(const results::Cell* reference, const results::Cell& subject,
           const results::Change& change);

  /// A table for each isolation level, then the notes.
  std::vector<Block> blocks() const;

  /// "1 cell faster, 2 cells slower, 33 cells with no clear change"
  std::string count_verdicts() const;

 private:
  struct Row {
    const results::Cell* reference;
    const results::Change* change;
  };

  Table table_of(const Cells& cells, const Strings& axes, const Changes& latencies) const;
  std::vector<Note> legend() const;

  Strings axes_;
  std::string reference_name_;
  std::string subject_name_;
  analysis::Pairing pairing_;
  Cells cells_;
  std::map<const results::Cell*, Row> rows_;
};

/// The task, and each axis on which cells from any number of files differ, null being a value.
Strings distinguishing_axes(const Cells& cells);

/// "a, serializable; b, serializable; and 5 more"
std::string list_cells(const Cells& cells, const Strings& axes);

/// 0.025 is "2.5%".
std::string percent_text(double fraction);

/// "2025-03-01 02:00:00"
std::string date_text(const results::Results& results);

/// The mean, or why there is none to compare. Empty for null.
Field throughput_field(const results::Cell* cell);

Field ratio_field(const results::Change& change);
/// "3.00× slower", with a "~" in front unless that is clear.
Field worded_ratio_field(const results::Change& change);
Field interval_field(const results::Change& change);
Field verdict_field(const results::Change& change);

Table differences_table(std::string title, const std::vector<analysis::Difference>& differences);

}  // namespace pgconc::report
