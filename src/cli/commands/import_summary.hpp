#pragma once

#include "pgconc/import/import.hpp"

namespace pgconc::cli {

/// What an import found and wrote. `data` ends the commands that it suggests.
std::string import_summary(const import::Benchmark& benchmark, const std::string& folder,
                           const std::string& data, std::size_t width);

}  // namespace pgconc::cli
