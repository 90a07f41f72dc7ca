#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgconc/db/schema.hpp"

namespace pgconc::workloads {

/// An interleaving of transactions that ends in an anomaly unless the server prevents it.
struct Scenario {
  struct Step {
    std::string connection;  ///< one of `probe_connections`
    std::string sql;
    std::optional<std::string> anomalous;  ///< what it returns if the anomaly happens
    std::optional<std::string> otherwise;  ///< what it returns if not
  };

  std::string name;
  std::string plain_name;
  std::string description;
  std::vector<Step> steps;  ///< each connection's are one transaction, without its BEGIN
};

inline constexpr std::string_view probe_connections[] = {"A", "B", "C"};

/// Those in sql/anomalies, in the order in which reports list them.
const std::vector<Scenario>& scenarios();

/// By either of its names. Throws `UsageError`, naming the nearest.
const Scenario& find_scenario(std::string_view name);

/// Creates the table that the scenarios share.
std::vector<db::FileCommand> scenario_setup();

/// Gives it its first rows again.
std::string scenario_reset();

}  // namespace pgconc::workloads
