#pragma once

#include <map>
#include "pgconc/results/run.hpp"

namespace pgconc::bench {

/// What EXPLAIN says of a statement, without any of its values.
struct QueryPlan {
  struct Filtered {
    std::string table;
    double kept = 0;  ///< the share of its rows that passed; 0 if the plan did not run
    /// The columns and expressions that the filter compares, as SQL.
    Strings equal;
    Strings ranges;
    bool is_lookup = false;  ///< it wants one value of one column
    double planned_rows = 0;
  };

  std::string outline;  ///< "Aggregate (Seq Scan on users)"
  std::vector<results::TableScan> scans;
  std::vector<Filtered> seq_scans;
  Strings lookups;  ///< the indexes in which it wants one value of one column
  Strings inserts_into;
  std::map<std::string, double> changes;  ///< by table, the rows that it plans to update or delete
  double rows = 0;                        ///< that it returned
  std::optional<std::int64_t> buffers;    ///< if it ran
};

/// From EXPLAIN (FORMAT JSON). Anything else gives an empty plan.
QueryPlan read_query_plan(const std::string& json);

}  // namespace pgconc::bench
