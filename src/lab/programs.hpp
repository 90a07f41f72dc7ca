#pragma once

#include <optional>
#include <string>

namespace pgconc::lab {

/// The folder that holds initdb and postgres: `chosen`, or else the first on PATH, or else the
/// newest in the places where packages put them. Throws if there is none.
std::string find_server_programs(const std::optional<std::string>& chosen);

}  // namespace pgconc::lab
