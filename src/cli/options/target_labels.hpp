#pragma once

#include "pgconc/site/server_under_test.hpp"

namespace pgconc::cli {

/// Gives each of several servers the shortest plain label that tells it from the others: the
/// version of a throwaway cluster, or the parts in which the addresses differ. None holds a
/// password.
void label_servers(std::vector<site::ServerOptions>& servers);

}  // namespace pgconc::cli
