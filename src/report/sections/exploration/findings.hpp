#pragma once

#include "examples.hpp"

/// What a report says of one finding.
namespace pgconc::report {

/// The findings of an exploration, each list in their order.
struct SortedFindings {
  using List = std::vector<const results::RaceFinding*>;

  explicit SortedFindings(const results::Exploration& exploration);

  List listed;       ///< the new bugs; if there is none, the new stale reads
  List stale_reads;  ///< new ones, beside bugs
  List accepted;
};

/// Its sentence under `label`; then its harm, scripts, source, levels and id. The `brief` form has
/// a bounded length, and ends with the first remedy.
std::vector<Note> finding_notes(const results::Exploration& exploration,
                                const results::RaceFinding& finding, const std::string& label,
                                bool brief);

/// The steps, and what is wrong with their outcome.
std::vector<Block> example_blocks(const ShownExample& shown, StepLayout layout);

/// The notes, the first counter-example, and every remedy with its diff.
std::vector<Block> finding_blocks(const results::Exploration& exploration,
                                  const results::RaceFinding& finding, const std::string& label,
                                  StepLayout layout);

Blocks diff_of(const std::vector<results::Fix>& fixes);

/// "a, b and c", or beyond `most` of them "a, b, c and 4 more".
std::string some_of(const Strings& names, std::size_t most);

}  // namespace pgconc::report
