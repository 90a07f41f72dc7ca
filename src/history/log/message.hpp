#pragma once

#include "entry.hpp"

namespace pgconc::history {

/// What a message of log_statement or log_min_duration_statement says.
struct LoggedStatement {
  /// `worked` for a parse, a bind, a further fetch, or a duration alone. Nothing for other
  /// messages.
  std::optional<SessionEvent::Kind> kind;
  std::string_view sql;
  /// In microseconds. A statement with a duration was logged after it had succeeded.
  std::optional<std::int64_t> duration;
  bool is_extended = false;
  bool is_duration_alone = false;
};

LoggedStatement read_message(std::string_view text);

/// Whether a message that `read_message` does not know seems to be a statement in another language.
bool looks_translated(std::string_view text);

/// From a DETAIL. Any other text gives no values. They point into `storage`.
void read_parameters(std::string_view detail, std::string& storage, sql::Parameters& values);

}  // namespace pgconc::history
