#pragma once

#include "pgconc/base/ranges.hpp"
#include "pgconc/results/results.hpp"
#include "pgconc/sql/sqlstate.hpp"

/// Cells whose load is a user's running application. Their counters are of requests, their scripts
/// are routes, and their errors are the conflicts that the proxy saw in the measured time.
namespace pgconc::results {

/// The name of their scheduler, of their task and of its driver.
inline constexpr const char* application_name = "application";

inline bool runs_application(const Cell& cell) {
  return cell.scheduler == application_name;
}

inline std::int64_t errors_with(const Cell& cell, std::string_view code) {
  auto* const found = first_where(cell.errors, [&](auto& error) { return error.sqlstate == code; });
  return found != nullptr ? found->count : 0;
}

/// With the deadlocks, and whether or not the application then retried.
inline std::int64_t conflicts_of(const Cell& cell) {
  return errors_with(cell, sqlstate::serialization_failure) +
         errors_with(cell, sqlstate::deadlock_detected);
}

}  // namespace pgconc::results
