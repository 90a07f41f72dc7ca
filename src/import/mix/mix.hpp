#pragma once

#include <map>
#include <set>

#include "../log/message.hpp"
#include "shapes.hpp"
#include "traffic.hpp"

namespace pgconc::import {

/// log_parameter_max_length ends a value with "...", but so may a user. The two differ in that
/// the server cuts to one length, which no whole value exceeds.
class ParameterLengths {
 public:
  void add(std::string_view value) {
    if (!ends_with(value, "...")) {
      longest_whole_ = std::max(longest_whole_, value.size());
    } else if (value.size() > longest_dotted_.size()) {
      several_ = is_near_longest(value.size(), longest_dotted_.size());
      longest_dotted_ = value;
    } else if (is_near_longest(longest_dotted_.size(), value.size())) {
      several_ = several_ || value != longest_dotted_;
    }
  }

  /// The longest value of all ends in "...".
  bool may_be_cut() const {
    return longest_dotted_.size() > std::max<std::size_t>(longest_whole_, 3);
  }
  /// And so do other values of that length.
  bool are_cut() const { return may_be_cut() && several_; }
  bool is_cut(std::string_view value) const {
    return are_cut() && ends_with(value, "...") &&
           is_near_longest(longest_dotted_.size(), value.size());
  }

 private:
  /// The server cuts no character in two.
  static bool is_near_longest(std::size_t longest, std::size_t size) {
    return size > 0 && size + 3 >= longest;
  }

  std::size_t longest_whole_ = 0;
  std::string longest_dotted_;
  bool several_ = false;
};

/// All that is known of the logs once they are read.
struct Mix {
  Shapes shapes;
  std::map<Reason, std::int64_t> left_out;
  Traffic traffic;
  ParameterLengths parameters;
  std::int64_t bytes = 0;
  std::int64_t statements = 0;
  std::int64_t retries = 0;
  std::int64_t chatter = 0;
  std::set<std::string> search_paths;  ///< the first few that sessions set
  Strings warnings;
};

/// Throws `UsageError`, for a log all of whose transactions are left out.
[[noreturn]] void refuse_all(const std::map<Reason, std::int64_t>& left_out);

}  // namespace pgconc::import
