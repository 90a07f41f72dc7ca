#pragma once

#include "../play/inputs.hpp"
#include "../play/operation.hpp"

namespace pgconc::explore {

/// Two rows for each file that the programs sample. The first shares keys with the first rows of
/// the other files. The second shares keys with it, and differs in some.
decltype(Focus::rows) rows_that_share_values(const std::vector<const OperationFacts*>& programs,
                                             std::uint64_t seed);

using RowPairs = std::vector<std::array<std::size_t, 2>>;

/// A row of the first file that each samples, for each of a few ways in which two rows share keys.
/// First come two that have the same keys crosswise, as opposite transfers do. Then those that
/// share the most. None if one of them samples no file.
RowPairs rows_that_collide(const OperationFacts& one, const OperationFacts& other);

}  // namespace pgconc::explore
