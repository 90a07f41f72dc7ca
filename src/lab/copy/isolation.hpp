#pragma once

#include "pgconc/db/session.hpp"

/// Keeps a copy on a user's server from reaching outside itself. The kernel does that for a
/// throwaway cluster: see `Reach`.
namespace pgconc::lab {

/// Whether the extension's functions connect to other servers or services.
bool reaches_outside(std::string_view extension);

/// From now on the session's database, and its clones, refuse such an extension, a user mapping and
/// a subscription, however the statement comes to be run. Does nothing if the role may not create
/// an event trigger. Except on some managed services, it then may not install those extensions
/// either. Throws `RunError`.
void isolate_database(db::Session& session);

}  // namespace pgconc::lab
