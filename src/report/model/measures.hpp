#pragma once

#include "matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// One thing that tables and charts say about a cell. Each is declared once, in `measures.cpp`.
struct Measure {
  enum class Role {
    main,
    detail,    ///< a narrow terminal may leave it out
    incident,  ///< never left out, even from a table of headlines
  };

  std::string_view header;  ///< with its unit
  Role role;
  /// A table has the measure if this holds for any of its cells.
  bool (*occurs)(const results::Cell&);
  Field (*read)(const results::Cell&);
  bool numeric = true;

  /// Empty for no cell, and a dash for one without runs.
  Field field(const results::Cell* cell) const;
  bool occurs_in(const Cells& cells) const;
};

using Measures = std::vector<const Measure*>;

bool is_open_loop(const results::Cell& cell);

/// Those that occur in `cells`, in the order of a table's columns.
Measures measures_of(const Cells& cells);

/// Whether so few cells roll back as intended that a note serves better than a column.
bool rollbacks_are_rare(const Cells& cells);

/// `measures_of`, for a table whose notes may give the rollbacks.
Measures measures_beside_notes(const Cells& cells, bool rollbacks_noted);

/// What to show where there is room for little: the time of runs by count, and the throughput
/// and p99 of runs whose time was set in advance. Beside settings, the flushes too.
Measures headlines_of(const Cells& cells);

/// The one that says how fast `cells` are. With a set pace, that is their p99.
const Measure& deciding_measure(const Cells& cells);

/// So that less of it is better.
inline bool is_a_time(const Measure& measure) {
  return ends_with(measure.header, " ms");
}

/// For a chart: "time ms (less is better)".
std::string title_with_direction(const Measure& measure);

/// A dash for null.
Field p99_field(const results::Cell* cell);

/// Whether failures have put a ">" before any of the cell's figures.
bool has_lower_bound(const results::Cell& cell);

/// The checks' outcome, or why there is none: the worst over `cells`.
Field check_field(const Cells& cells);

/// With "!" if a check failed in any of `cells`, and else "*" if one did not finish.
Field marked(Field field, const Cells& cells);
/// `measure`, so marked.
Field marked_field(const Measure& measure, const results::Cell* cell);

}  // namespace pgconc::report
