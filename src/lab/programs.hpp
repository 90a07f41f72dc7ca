#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "process.hpp"

namespace pgconc::lab {

/// The folder that holds initdb and postgres: `chosen`, or else the first on PATH, or else the
/// newest in the places where packages put them. Throws if there is none.
std::string find_server_programs(const std::optional<std::string>& chosen);

/// The folder of an installed server of this major version, if there is one.
std::optional<std::string> find_server_programs_of(int major);

struct InstalledProgram {
  std::string path;
  int major = 0;
};

/// Every psql, pg_dump or pg_restore on PATH, where packages put them and in any `folder`, the best
/// for a server of `major` first: the oldest that is as new as the server, and the older ones last.
/// Throws `RunError` if there is none.
std::vector<InstalledProgram> find_client_programs(const std::string& name, int major,
                                                   const std::string& folder);

/// The path of PgBouncer. Throws `RunError` if there is none.
std::string find_pooler();

/// What the program prints for --version, on one line. Throws `RunError`.
std::string version_text(const std::string& path, const std::optional<Account>& account);

/// 15 for "15.18" or "15beta1"; zero for no version.
int major_of(std::string_view version);

}  // namespace pgconc::lab
