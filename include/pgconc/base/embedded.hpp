#pragma once

#include <map>
#include <string_view>

namespace pgconc {

/// Files that the build compiles in, by their path below their folder.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

}  // namespace pgconc
