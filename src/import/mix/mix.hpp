#pragma once

#include <map>
#include <set>

#include "../log/message.hpp"
#include "damage.hpp"
#include "omissions.hpp"
#include "shapes.hpp"
#include "traffic.hpp"

namespace pgconc::import {

/// log_parameter_max_length ends a value with "...", but so may a user. The two differ in that
/// the server cuts to one length, which no whole value exceeds.
class ParameterLengths {
 public:
  void add(std::string_view value) {
    std::size_t& longest = ends_with(value, "...") ? longest_dotted_ : longest_whole_;
    longest = std::max(longest, value.size());
  }

  /// The server cuts no character in two, so the lengths differ a little.
  bool may_be_cut(std::string_view value) const {
    return longest_dotted_ > std::max<std::size_t>(longest_whole_, 3) && ends_with(value, "...") &&
           value.size() + 3 >= longest_dotted_;
  }

 private:
  std::size_t longest_whole_ = 0;
  std::size_t longest_dotted_ = 0;
};

/// All that is known of the logs once they are read.
struct Mix {
  Shapes shapes;
  Omissions left_out;
  Traffic traffic;
  ParameterLengths parameters;
  Damage damage;
  bool times_quick_statements = false;  ///< so a statement with a duration need not have been slow
  Strings unseen;  ///< why transactions may be missing uncounted, as `OmittedOperation::reason`
  std::int64_t bytes = 0;
  std::int64_t statements = 0;
  std::int64_t retries = 0;
  std::int64_t chatter = 0;
  std::set<std::string> search_paths;  ///< the first few that sessions set
  Strings warnings;
};

/// Throws `UsageError`, for a log all of whose transactions are left out.
[[noreturn]] void refuse_all(const Omissions& left_out);

}  // namespace pgconc::import
