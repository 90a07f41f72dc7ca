#pragma once

#include "../play/inputs.hpp"
#include "../play/operation.hpp"

namespace pgconc::explore {

/// Two rows for each file that the programs sample. The first shares keys with the first rows of
/// the other files. The second shares keys with it, and differs in some.
decltype(Focus::rows) rows_that_share_values(const std::vector<const OperationFacts*>& programs,
                                             std::uint64_t seed);

}  // namespace pgconc::explore
