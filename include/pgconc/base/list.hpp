#pragma once

#include "pgconc/base/text.hpp"

/// The comma-separated lists that options take.
namespace pgconc {

/// Splits at commas that are outside quotes. Double quotes around an item are dropped; single
/// ones stay, since they make an SQL string.
Strings split_list(std::string_view text);

/// What `split_list` takes for one item with this text, in quotes only if it needs them.
std::string as_item(const std::string& text);

/// "a", "a and b", "a, b and c".
std::string in_a_list(Strings items);

}  // namespace pgconc
