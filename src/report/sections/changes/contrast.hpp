#pragma once

#include "../../model/changes.hpp"
#include "pgconc/analysis/gate.hpp"

/// Comparisons as sentences, for a report's conclusion.
namespace pgconc::report {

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

/// The gate's verdict, then `on_speed`, with what got slower in latency and the plans that changed.
/// In each, the worst change comes first.
std::vector<Note> comparison_conclusion(std::vector<Note> on_speed, const Matches& matches,
                                        const std::optional<analysis::Gate>& gate,
                                        const Strings& axes);

/// As a conclusion: each grave or labelled note stands alone, and the others run together.
std::vector<Note> as_conclusion(const std::vector<Note>& notes);

}  // namespace pgconc::report
