#include "programs.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "home.hpp"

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
    if (folder.empty() || !has_server(folder)) continue;
    // A folder of links may lack the other programs, or have those of another version.
    const std::string real = std::filesystem::canonical(folder + "/postgres").parent_path();
    return has_server(real) ? real : std::filesystem::absolute(folder).string();
  }
  if (chosen) throw UsageError(fmt::format("--pg-bin: {} holds no initdb and postgres", *chosen));
  throw RunError(
      "cannot find PostgreSQL's initdb and postgres. Install the server (on Debian and Ubuntu: apt "
      "install postgresql), name their folder with --pg-bin, or name a server with --dsn");
}

std::string installed_version(const std::string& programs) {
  const std::string postgres = find_server_programs(programs) + "/postgres";
  const Descriptor output(memfd_create("version", MFD_CLOEXEC));
  Process program({{postgres, "--version"}, "/", output.get(), server_account(), SIGKILL});
  await(Stop(), std::chrono::minutes(1), [&] { return program.outcome().has_value(); });
  // "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"
  const std::string said =
      one_line(read_system_file(fmt::format("/proc/self/fd/{}", output.get())));
  const Strings words = split(said, ' ');
  if (program.outcome() == true && words.size() > 2) return words[2];
  throw RunError(fmt::format("{} --version failed: {}", postgres, said));
}

}  // namespace pgconc::lab
