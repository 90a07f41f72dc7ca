#pragma once

#include <string>
#include <string_view>

#include "pgconc/base/text.hpp"

namespace pgconc::report {

/// Names, SQL and servers' messages may hold anything. This is `text` as valid UTF-8, without the
/// characters that steer a terminal, reverse text or break XML. Tabs and line feeds stay.
std::string printable(std::string_view text);

/// The same on one line.
std::string printable_line(std::string_view text);

/// The same, broken at spaces. An option stays with its value, and a number with its unit. A word
/// longer than a line, such as a path, stays whole.
Strings wrap(std::string_view text, std::size_t width);

}  // namespace pgconc::report
