#pragma once

#include "race.hpp"

namespace pgconc::explore {

/// A LIMIT among ties takes whichever row comes first on disk, and every update moves a row. So a
/// serial order could have taken the rows that the play took, though none that was played did. That
/// explains an anomaly, unless the play changed something by which those rows are chosen.
bool arbitrary_picks_explain(const Race& anomaly, const Noise& noise, const Mix& mix);

/// Whether two plays send the same statements, of which one has a LIMIT. They may then write more
/// or fewer rows, and both be right.
bool differ_by_picks_alone(const Play& first, const Play& second);

}  // namespace pgconc::explore
