#pragma once

#include <set>

#include "pgconc/lab/private_copy.hpp"

/// Making the databases and roles that a load expects to find.
namespace pgconc::lab {

/// Calls `create` with the options of CREATE DATABASE for an empty database with this encoding and
/// locale. If the server lacks the locale, it warns and takes a plain one. Throws `db::SqlError`.
void create_empty_database(const std::string& encoding_and_locale, const CopyOptions& options,
                           const std::function<void(const std::string&)>& create);

/// Only for a throwaway cluster. Returns how many were missing and could be created.
int provide_roles(db::Session& session, const std::set<std::string>& roles);

}  // namespace pgconc::lab
