#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::analysis {

/// What a team knows of already, and does not want a gate to fail for.
struct Accepted {
  struct Entry {
    std::string id;
    Strings scripts;  ///< empty for any
  };

  std::vector<Entry> findings;
  Strings untested;
};

/// Marks the findings and the untested scripts of the explorations, in place of earlier marks. A
/// finding is accepted only if its entries name all its scripts, so that a known fault in a new
/// script is new. The first exploration gets the list of the entries that matched nothing.
void mark_accepted(results::Results& results, const Accepted& accepted);

}  // namespace pgconc::analysis
