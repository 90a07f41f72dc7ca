#pragma once

#include <map>

#include "dump_text.hpp"
#include "pgconc/db/session.hpp"

/// What a live database's catalog says of it. All of these throw `RunError` or `Interrupted`.
namespace pgconc::lab {

/// Has the session send and receive text in `encoding`, or else in that of its database.
void use_encoding(db::Session& session, const std::string& encoding = "");

/// Of the session's database, with the settings that the session's role has there.
DatabaseProperties properties_of(db::Session& session);

/// As "en_US.UTF-8" or "en-US (ICU)".
std::string locale_of(db::Session& session);

/// What decides which rows and tables a role may use.
struct ServerRole {
  bool is_superuser = false;
  bool bypasses_row_security = false;
  std::map<std::string, bool> groups;  ///< and whether it inherits the rights of each

  bool operator==(const ServerRole& other) const {
    return is_superuser == other.is_superuser &&
           bypasses_row_security == other.bypasses_row_security && groups == other.groups;
  }
};
using Roles = std::map<std::string, ServerRole>;

/// All but the predefined ones.
Roles roles_of(db::Session& session);

/// Analyzes every table that can be, without reading a foreign table.
void analyze_local_tables(db::Session& session);

}  // namespace pgconc::lab
