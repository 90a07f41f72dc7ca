#pragma once

#include "pgconc/db/session.hpp"

/// Pauses within a statement. A session counts its stops down. At the last one it waits at the
/// gate, which is an advisory lock that the observer holds.
namespace pgconc::explore {

/// A condition that is a stop. It is never true.
inline constexpr const char* stop_here =
    "coalesce(pg_catalog.current_setting('pgconc.stops', true), '') <> '' "
    "AND pgconc_explore.stop()";

/// Creates what `stop_here` calls, and puts a stop before each query of the user's routines.
void add_stops(db::Session& session);
/// A DO block with such stops. Other SQL stays as it is.
std::string with_stops(const std::string& block);

/// For the session that is to wait at that stop from now on. 0 is none.
std::string counting_stops(int stop);
void close_gate(db::Session& observer);
void open_gate(db::Session& observer);

}  // namespace pgconc::explore
