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

}  // namespace pgconc::report
