#pragma once

#include "pgconc/report/document.hpp"
#include "pgconc/results/exploration.hpp"
#include "pgconc/results/results.hpp"

/// What a report says of an exploration as a whole.
namespace pgconc::report {

/// What it calls an operation.
const char* noun_of(const results::Exploration& exploration);

std::vector<HeaderLine> search_header(const results::Results& results);

/// "Found 3 bugs in 41 scripts. Serializable removes 2." It also says that something is untested.
std::string headline_of(const results::Exploration& exploration);

/// The lowest level, or why there is none.
std::string lowest_level_of(const results::Exploration& exploration);

/// Whether the search stopped, and whether the requirements are met.
std::vector<Note> status_notes(const results::Results& results);

/// Untested scripts that share a reason, and are all accepted or all not.
struct GapGroup {
  std::string reason;
  bool accepted = false;
  Strings scripts;

  std::string label() const { return accepted ? "Not tested (accepted):" : "Not tested:"; }
};

/// Those that are not accepted come first.
std::vector<GapGroup> gap_groups(const results::Exploration& exploration);

/// What else a reader should know, the most important first.
Strings caveats_of(const results::Exploration& exploration);

/// The note that explains `<text 1>`, if `blocks` have one.
std::optional<Note> placeholder_note(const std::vector<Block>& blocks);

Note price_note(const results::Exploration& exploration);

Table levels_table(const results::Exploration& exploration);

}  // namespace pgconc::report
