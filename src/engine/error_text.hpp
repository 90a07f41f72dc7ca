#pragma once

#include "pgconc/engine/sender.hpp"
#include "pgconc/results/server_text.hpp"

namespace pgconc::engine {

/// For `results::without_values`. `sql` is that of the statement that failed.
inline results::ServerText text_of(const ServerError& error, const std::string& sql = {}) {
  // pgconc may have added words of its own since, or put a lost connection in the error's place.
  const bool is_raised = !error.raised.empty() && starts_with(error.message, error.raised);
  return {error.message, error.sqlstate, is_raised,
          is_raised ? sql + " " + error.message.substr(error.raised.size()) : sql};
}

}  // namespace pgconc::engine
