#pragma once

#include "pgconc/site/server_under_test.hpp"

/// Settings that are not the same where a reader would assume so.
namespace pgconc::bench {

/// Lists those in which the job's targets differ. Throws `RunError`.
void note_differences_between(site::ServersUnderTest& servers, Strings& notes);

/// Those that the load's connections get now, and that are not as the target's record has them: a
/// reload, an ALTER ROLE or a failover may have come since. Those that the cell `sets` are left
/// out. Adds a note for the cell if there are any, or if it cannot find out.
results::Settings changed_settings(site::ServerUnderTest& server, const results::Settings& sets,
                                   Strings& cells_notes);

}  // namespace pgconc::bench
