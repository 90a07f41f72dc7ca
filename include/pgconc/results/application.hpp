#pragma once

#include "pgconc/base/ranges.hpp"
#include "pgconc/results/results.hpp"
#include "pgconc/sql/sqlstate.hpp"

/// Cells whose load is a user's running application. Their counters are of requests, their scripts
/// are routes, and their errors are the conflicts that the proxy saw in the measured time.
namespace pgconc::results {

/// The name of their scheduler, of their task and of its driver.
inline constexpr const char* application_name = "application";

/// Statuses that HTTP does not use, for a 200 with GraphQL errors. They count as a 400 and a 500.
inline constexpr int graphql_refusal = 490;
inline constexpr int graphql_error = 600;

/// "HTTP 404"
inline std::string status_words(std::int64_t status) {
  return status == 0                 ? "no answer"
         : status == graphql_refusal ? "a GraphQL refusal"
         : status == graphql_error   ? "a GraphQL error"
                                     : "HTTP " + std::to_string(status);
}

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
