#pragma once

#include <set>

#include "catalog.hpp"
#include "pgconc/lab/private_copy.hpp"

/// Making the databases, roles and schemas that a load expects to find. All throw `RunError`.
namespace pgconc::lab {

/// Calls `create` with the options of CREATE DATABASE for an empty database with this encoding and
/// locale. If the server lacks the locale, it warns and takes the nearest. For none it takes the
/// most common one, which is American English.
void create_empty_database(const std::string& encoding_and_locale, int server_major,
                           const CopyOptions& options,
                           const std::function<void(const std::string&)>& create);

/// Only for a throwaway cluster: roles of which only the names are known.
void provide_roles(db::Session& session, const std::set<std::string>& roles);
/// Only for a throwaway cluster: the roles of a live source, as they are there.
void copy_roles(db::Session& session, const Roles& roles);

void provide_schemas(db::Session& session, const std::set<std::string>& schemas);

/// Runs what this server can of each GRANT or REVOKE, after a load has failed at them.
void grant_again(db::Session& session, const Strings& statements);

}  // namespace pgconc::lab
