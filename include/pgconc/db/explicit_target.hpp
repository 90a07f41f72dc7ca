#pragma once

#include "pgconc/base/stop.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::db {

/// The same target, with all that libpq's variables and the service file add to it written out.
/// It therefore outlasts `forget_environment`. Connects to nothing. Throws `UsageError`.
Target made_explicit(const Target& target);

/// Another database of the same server. The password file is searched by a database's name, so
/// this connects once to learn the password. Throws `ConnectionError` or `Interrupted`.
Target with_database(const Target& target, const std::string& database, const Stop& stop);

}  // namespace pgconc::db
