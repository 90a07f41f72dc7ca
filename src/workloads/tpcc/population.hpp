#pragma once

#include <string>
#include <vector>

/// The rows that the tables start with (clause 4.3), in COPY's text format.
namespace pgconc::workloads::tpcc {

/// A table's rows come in blocks, each a function of its number alone, so that any connection can
/// load any of them and memory holds one at a time.
struct Population {
  std::string table;
  int blocks = 0;             ///< to each warehouse
  bool per_warehouse = true;  ///< otherwise `blocks` is all that there are
  double effort = 0;          ///< the server's, for `blocks` of them, relative to the other tables'
  /// Blocks count from 0, through all the warehouses. `now` is a timestamp.
  void (*write)(std::string& rows, std::int64_t block, const std::string& now) = nullptr;
};

/// The most effort first. Columns are in the order of sql/order_entry/tables.sql.
const std::vector<Population>& populations();

}  // namespace pgconc::workloads::tpcc
