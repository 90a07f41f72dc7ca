#pragma once

#include "pgconc/bench/server_under_test.hpp"

namespace pgconc::cli {

/// Gives each of several sites the shortest plain label that tells it from the others: the version
/// of a throwaway cluster, or the parts in which the addresses differ. None holds a password.
void label_sites(std::vector<bench::SiteOptions>& sites);

}  // namespace pgconc::cli
