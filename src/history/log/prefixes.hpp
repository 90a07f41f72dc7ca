#pragma once

#include "line_prefix.hpp"

namespace pgconc::history {

/// Reads what stands before a message's severity: by the log_line_prefix that the user gave, or
/// else by a usual one, or else by the look of its parts.
class Prefixes {
 public:
  /// Throws `UsageError` for a setting that cannot serve.
  explicit Prefixes(const std::optional<std::string>& setting);

  bool is_given() const { return is_given_; }

  /// Nothing unless all of `text` is a prefix that tells sessions apart. It need not if `process`
  /// is known from elsewhere.
  std::optional<LinePrefix::Fields> match(std::string_view text, std::string_view process = {});

 private:
  std::optional<LinePrefix::Fields> guess(std::string_view text, std::string_view process);

  bool is_given_;
  std::vector<LinePrefix> known_;  ///< the one that last matched comes first
  /// A number with no label has been 0. So it is %x, since a PID or a line's number never is.
  bool has_assigned_ids_ = false;
};

}  // namespace pgconc::history
