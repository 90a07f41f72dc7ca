#pragma once

#include "table_builder.hpp"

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
  bool (*occurs)(const Cell&);
  Field (*read)(const Cell&);
  bool numeric = true;

  /// Empty for no cell, and a dash for one without runs.
  Field field(const Cell* cell) const;
  bool occurs_in(const Cells& cells) const { return any_cell(cells, occurs); }
  Column& add_to(TableBuilder& table, Field value) const;
};

using Measures = std::vector<const Measure*>;

bool is_open_loop(const Cell& cell);
/// Whether it is of the order-entry task.
bool has_orders(const Cell& cell);

/// Those that occur in `cells`, in the order of a table's columns. Notes may give the rollbacks.
Measures measures_of(const Cells& cells, bool rollbacks_noted = false);

/// Whether so few cells roll back as intended that a note serves better than a column.
bool rollbacks_are_rare(const Cells& cells);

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

Field nopm_field(const Cell& cell);
Field efficiency_field(const Cell& cell);
/// The greatest in milliseconds; a dash without standbys.
Field replay_lag_field(const Cell& cell);
/// "row lock 41%", or why there is no share to give.
Field top_wait_field(const results::Observation& observed);

/// A dash for null.
Field p99_field(const Cell* cell);

/// Whether failures have put a ">" before any of the cell's figures.
bool has_lower_bound(const Cell& cell);

/// The checks' outcome, or why there is none: the worst over `cells`.
Field check_field(const Cells& cells);

/// With "!" if a check failed, and else "*" if the cell did not finish.
Field marked(Field field, const Cell& cell);
/// `measure`, so marked.
Field marked_field(const Measure& measure, const Cell* cell);

}  // namespace pgconc::report
