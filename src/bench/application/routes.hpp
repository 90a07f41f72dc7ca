#pragma once

#include "pgconc/base/text.hpp"

namespace pgconc::bench {

/// Numbers the routes of a job, so that each has one place in the scripts of every run.
class Routes {
 public:
  /// Beyond so many that the recording lacks, the rest are one.
  static constexpr std::size_t most_unrecorded = 100;

  /// Each is as "POST /orders/:id/pay". Call it before the first `number_of`.
  void add_recorded(const std::string& route);
  /// The recorded route that fits with the fewest ids, or else a new one.
  std::size_t number_of(std::string_view action, std::string_view target);

  const Strings& names() const { return names_; }
  bool is_recorded(std::size_t number) const { return number < patterns_.size(); }

 private:
  Strings names_;
  std::vector<Strings> patterns_;  ///< the parts of the first names, which are the recorded ones
};

}  // namespace pgconc::bench
