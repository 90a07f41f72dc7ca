#pragma once

#include <functional>
#include <string>

#include "pgconc/base/stop.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::db {

/// Appends some rows in COPY's text format. False once there are no more.
using RowSource = std::function<bool(std::string& rows)>;

/// Replaces the rows of `table` in one transaction, on a connection of its own. They are written
/// frozen, so that no later run pays for hinting or vacuuming them. `table` and `columns` are SQL.
/// Throws `RunError` or `Interrupted`.
void bulk_load(const Target& target, const std::string& table, const std::string& columns,
               const RowSource& source, const Stop& stop);

}  // namespace pgconc::db
