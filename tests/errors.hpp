#pragma once

#include <string>

#include "pgconc/base/error.hpp"

namespace pgconc {

/// The message of the `Error` that `action` throws. Comparing it checks both that the action
/// failed and why.
template <typename Error = UsageError, typename Action>
std::string error_from(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// A row of a table of bad input.
struct Refusal {
  std::string input;
  std::string message;
};

}  // namespace pgconc
