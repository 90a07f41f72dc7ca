#pragma once

#include "pgconc/analysis/accepted.hpp"
#include "request.hpp"

/// The TOML file that --accept reads and -o writes.
namespace pgconc::cli {

/// Empty without the option. Throws `UsageError`, naming the line.
analysis::Accepted read_accept_file(const OptionValues& settings);

/// Accepts all that the explorations found or left untested. Entries are sorted, so that two files
/// differ only where the findings do. Throws `RunError` if the search did not finish, since the
/// file would lose entries.
std::string write_accept_file(const results::Results& results);

}  // namespace pgconc::cli
