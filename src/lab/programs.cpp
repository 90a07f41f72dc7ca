#include "programs.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::lab {
namespace {

bool has_server(const std::string& folder) {
  return access((folder + "/initdb").c_str(), X_OK) == 0 &&
         access((folder + "/postgres").c_str(), X_OK) == 0;
}

Strings newest_first(const char* pattern) {
  glob_t matches{};
  glob(pattern, 0, nullptr, &matches);
  Strings folders(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  std::sort(folders.begin(), folders.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) > 0;
  });
  return folders;
}

}  // namespace

std::string find_server_programs(const std::optional<std::string>& chosen) {
  Strings folders;
  if (chosen) {
    folders = {*chosen, *chosen + "/bin"};
  } else {
    const char* const path = std::getenv("PATH");
    folders = split(path == nullptr ? "" : path, ':');
    for (const char* pattern :
         {"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin"}) {
      for (const std::string& folder : newest_first(pattern)) folders.push_back(folder);
    }
  }
  for (const std::string& folder : folders) {
    if (!folder.empty() && has_server(folder)) return std::filesystem::absolute(folder);
  }
  if (chosen) throw UsageError(fmt::format("--pg-bin: {} holds no initdb and postgres", *chosen));
  throw RunError(
      "cannot find PostgreSQL's initdb and postgres. Install the server (on Debian and Ubuntu: apt "
      "install postgresql), name their folder with --pg-bin, or name a server with --dsn");
}

}  // namespace pgconc::lab
