#pragma once

#include "pgconc/bench/bench.hpp"
#include "pgconc/db/protection.hpp"

/// What a job will do to the user's own tables, said before it does.
namespace pgconc::bench {

/// What is the user's on a target. Every refusal, announcement and question goes by this.
db::Protection::Scope users_scope(const Options& options, bool is_throwaway);

/// The warnings that a run on this target would begin with. It changes nothing, and goes by the
/// names in the files if it cannot reach the server.
Strings warnings_for_dry_run(const Job& job, const site::ServerOptions& server);

}  // namespace pgconc::bench
