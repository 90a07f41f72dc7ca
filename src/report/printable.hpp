#pragma once

#include <string>
#include <string_view>

namespace pgconc::report {

/// Names, SQL and servers' messages may hold anything. This is `text` as valid UTF-8, without the
/// characters that steer a terminal, reverse text or break XML. Tabs and line feeds stay.
std::string printable(std::string_view text);

/// The same on one line.
std::string printable_line(std::string_view text);

}  // namespace pgconc::report
