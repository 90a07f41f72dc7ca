#pragma once

#include <functional>
#include <string>

#include "pgconc/base/stop.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::db {

/// Appends some rows in COPY's text format. False once there are no more.
using RowSource = std::function<bool(std::string& rows)>;

enum class Filling {
  whole,  ///< replaces the rows, frozen, so that no later run pays for hinting or vacuuming them
  part,   ///< adds rows, perhaps beside other connections; a vacuum should follow
};

/// Fills `table` in one transaction, on a connection of its own. `table` and `columns` are SQL, and
/// no columns means all. `emptying` is SQL that ends in a semicolon, and runs first. For a `whole`
/// filling it takes the place of the TRUNCATE. Throws `RunError` or `Interrupted`.
void bulk_load(const Target& target, const std::string& table, const std::string& columns,
               const RowSource& source, const Stop& stop, Filling filling = Filling::whole,
               std::string emptying = "");

}  // namespace pgconc::db
