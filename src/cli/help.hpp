#pragma once

#include "commands.hpp"

namespace pgconc::cli {

std::string help_text(const Command& command);
std::string version_text();

}  // namespace pgconc::cli
