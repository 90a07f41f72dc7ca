#pragma once

#include "pgconc/analysis/change.hpp"

namespace pgconc::analysis {

/// Something besides the figures that is not the same in two results, in words for a reader.
struct Difference {
  std::string what;
  std::string before;
  std::string after;

  bool operator==(const Difference& other) const {
    return what == other.what && before == other.before && after == other.after;
  }
};

/// In the machines, the servers, the way in which `pairs` were run, and the SQL of their tasks.
std::vector<Difference> differences(const results::Results& before, const results::Results& after,
                                    const std::vector<Pair>& pairs);

}  // namespace pgconc::analysis
