#pragma once

#include "../sections.hpp"
#include "findings.hpp"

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

/// The untested scripts that are accepted, or the others, in groups that share a reason.
std::vector<std::vector<results::Untested>> gap_groups(const results::Exploration& exploration,
                                                       bool accepted);
/// "a, b: it never committed." under "Not tested:".
Note gap_note(const std::vector<results::Untested>& group);

/// What else a reader should know, the most important first.
Strings caveats_of(const results::Exploration& exploration);

/// The note that explains `<text 1>`, if `blocks` have one.
std::optional<Note> placeholder_note(const std::vector<Block>& blocks);

Note price_note(const results::Exploration& exploration);

Table levels_table(const results::Exploration& exploration);

}  // namespace pgconc::report
