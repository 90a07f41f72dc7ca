#pragma once

#include "dump_text.hpp"
#include "pgconc/db/session.hpp"

/// What a live database's catalog says of it. All of these throw `RunError` or `Interrupted`.
namespace pgconc::lab {

/// Of the session's database, with the settings that the session's role has there.
DatabaseProperties properties_of(db::Session& session);

}  // namespace pgconc::lab
