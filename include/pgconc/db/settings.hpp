#pragma once

#include <map>
#include <optional>
#include <string>

#include "pgconc/db/session.hpp"

/// The server's settings: what they are, and what a value of one comes to.
namespace pgconc::db {

struct Setting {
  /// What it takes to change it.
  enum class Change { session, connection, reload, restart, never };
  enum class Type { integer, real, other };

  std::string name;
  Change change = Change::session;
  Type type = Type::other;
  std::string unit;   ///< of `value`, as "8kB" or "ms"
  std::string value;  ///< the server's own
  /// False for a dotted name that the server would accept, but that nothing in it has declared.
  bool is_declared = true;
};

/// In any letter case. Throws `UsageError` for an unknown name, or one that the role may not see.
Setting find_setting(Session& session, const std::string& name);

/// A number with one of the server's units, or none, in the setting's own unit.
/// Throws `UsageError`.
double to_own_unit(const Setting& setting, const std::string& text);

/// Sets `changes` for one transaction, and returns `names` as the server then shows them.
/// Throws `SqlError`.
std::map<std::string, std::string> read_back(Session& session,
                                             const std::map<std::string, std::string>& changes,
                                             const Strings& names);

/// Whether the session got the setting from its connection's options.
bool came_with_connection(Session& session, const std::string& name);

}  // namespace pgconc::db
