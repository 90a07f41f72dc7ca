#pragma once

#include "../model/tidy_table.hpp"
#include "script_tables.hpp"

/// What reports say of the order-entry task alone.
namespace pgconc::report {

bool has_orders(const results::Cell& cell);
bool is_paced(const results::Cell& cell);

Field nopm_field(const results::Cell& cell);

/// As a percentage.
Field efficiency_field(const results::Cell& cell);

/// The TPC's fair-use policy asks for it wherever the figures are shown.
Note disclaimer();

/// Each transaction's share, percentiles and retries; none if the task did not run.
std::vector<Table> mix_tables(const Matrix& matrix, Detail detail);

/// If the task ran, appends a section: `first`, the limits of paced cells, and the disclaimer.
void add_order_entry(Document& document, const Matrix& matrix, const std::vector<Table>& first);

/// The columns of a cell, but for its NOPM. They are empty for a cell of another task.
void add_order_entry(TidyTable& table, const results::Results& results, const results::Cell& cell);

}  // namespace pgconc::report
