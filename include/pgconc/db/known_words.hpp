#pragma once

#include "pgconc/db/session.hpp"

/// For `results::without_values`.
namespace pgconc::db {

/// The names of the database's own objects, and the bodies of its functions that raise errors.
/// Empty if the server cannot be asked.
std::string known_words(Session& session);

/// The error's text, with its place if it starts with one. `known` is text that is no data.
std::string without_values(const SqlError& error, const std::string& known);

}  // namespace pgconc::db
