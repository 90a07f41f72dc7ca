#pragma once

#include "../../model/changes.hpp"
#include "../../model/measures.hpp"
#include "pgconc/analysis/gate.hpp"

/// What a report says of matched cells, and of their scripts and statements.
namespace pgconc::report {

using PartMatches = std::vector<analysis::PartMatch>;

/// What heads the columns of the two sides, as "old" and "new".
struct Sides {
  std::string reference;
  std::string subject;
};

/// For each level a table of both sides' throughput and p99, with each change in words; then the
/// notes that explain them. `with_statistics` adds each ratio, its interval, and what it detects.
Blocks change_blocks(const Matches& matches, const Strings& axes, const Sides& sides,
                     bool with_statistics);
/// A row for each script and statement, or without `all` for the few that changed most.
Blocks part_blocks(const Matches& matches, const Strings& axes, const Sides& sides, bool all);
/// Both sides' deciding figure, the worst change first. Nothing if there is none to draw.
std::vector<Chart> change_charts(Matches matches, const Strings& axes, const Sides& sides);

/// "1 cell faster, 2 cells slower, 33 cells with no clear change"
std::string count_verdicts(const Matches& matches);

struct Contrast {
  std::string subject;    ///< it starts a sentence: "Serializable"
  std::string reference;  ///< "read committed"
  Strings axes;           ///< that name the things which are counted, such as tasks
  std::string sweep;      ///< an axis along which one such thing has several cells, or empty
  bool is_aside = false;  ///< it follows another sentence on the same reference, so it says less
};

/// "Serializable is slower than read committed in 2 of 12 tasks: a (4.4×), b (1.6×)." It gives
/// only clear ratios. Empty if nothing could be judged, for a reason that other notes give.
std::string describe_contrast(const Matches& matches, const Contrast& contrast);
/// "up to 5.2× slower": the largest clear cost, or else gain. Empty if none is clear.
std::string describe_extreme(const Matches& matches);

/// Those that are clearly slower by enough to be worth a sentence.
PartMatches slowed_parts(const Matches& matches);
/// How many times slower it is.
double part_cost(const analysis::PartMatch& part);
/// "login.sql is 48× slower: its median went from 0.21 to 10.1 ms.", for the worst few.
std::string describe_slowed(PartMatches parts, const Strings& axes);
/// The plans that changed, then the scripts that could not be judged.
std::vector<Note> part_notes(const Matches& matches, const Strings& axes);

/// The gate's verdict, then `on_speed`, with what got slower in latency and the plans that changed.
/// In each, the worst change comes first.
std::vector<Note> comparison_conclusion(std::vector<Note> on_speed, const Matches& matches,
                                        const std::optional<analysis::Gate>& gate,
                                        const Strings& axes);

/// As a conclusion: each grave or labelled note stands alone, and the others run together.
std::vector<Note> as_conclusion(const std::vector<Note>& notes);

}  // namespace pgconc::report
