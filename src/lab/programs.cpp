#include "programs.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "cluster_folder.hpp"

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

Strings usual_folders() {
  const char* const path = std::getenv("PATH");
  Strings folders = split(path == nullptr ? "" : path, ':');
  for (const char* pattern :
       {"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin"}) {
    for (const std::string& folder : newest_first(pattern)) folders.push_back(folder);
  }
  return folders;
}

std::string version_of(const std::string& path, const std::optional<Account>& account) {
  // "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"
  const std::string said = version_text(path, account);
  if (const Strings words = split(said, ' '); words.size() > 2) return words[2];
  throw RunError(fmt::format("{} --version failed: {}", path, said));
}

/// Those that work, each once.
std::vector<InstalledProgram> installed(const std::string& name, const Strings& folders) {
  std::vector<InstalledProgram> programs;
  Strings seen;
  for (const std::string& folder : folders) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(folder + "/" + name, error);
    // Debian's link leads to a wrapper, which picks a version by rules of its own.
    if (error || real.filename() == "pg_wrapper" || contains(seen, real.string())) continue;
    seen.push_back(real);
    try {
      programs.push_back({real, major_of(version_of(real, std::nullopt))});
    } catch (const RunError&) {
      // Another installation may work.
    }
  }
  return programs;
}

}  // namespace

std::string version_text(const std::string& path, const std::optional<Account>& account) {
  const Descriptor output(memfd_create("version", MFD_CLOEXEC));
  Process program({{path, "--version"}, "/", output.get(), account, SIGKILL});
  await(Stop(), std::chrono::minutes(1), [&] { return program.outcome().has_value(); });
  std::string said = one_line(read_system_file(fmt::format("/proc/self/fd/{}", output.get())));
  if (program.outcome() == true) return said;
  throw RunError(fmt::format("{} --version failed: {}", path, said));
}

std::string find_pooler() {
  const char* const chosen = std::getenv("PGBOUNCER");
  Strings paths;
  for (const std::string& folder : usual_folders()) paths.push_back(folder + "/pgbouncer");
  paths.emplace_back("/usr/sbin/pgbouncer");
  for (const std::string& path : chosen != nullptr ? Strings{chosen} : paths) {
    if (access(path.c_str(), X_OK) == 0) return std::filesystem::absolute(path);
  }
  throw RunError(
      "--pooler cannot find PgBouncer. Install it (on Debian and Ubuntu: apt install pgbouncer), "
      "or set PGBOUNCER to its path");
}

int major_of(std::string_view version) {
  return static_cast<int>(
      to_integer(version.substr(0, version.find_first_not_of("0123456789"))).value_or(0));
}

std::optional<std::string> find_server_programs_of(int major) {
  for (const InstalledProgram& server : installed("postgres", usual_folders())) {
    const std::string folder = std::filesystem::path(server.path).parent_path();
    if (server.major == major && has_server(folder)) return folder;
  }
  return std::nullopt;
}

std::vector<InstalledProgram> find_client_programs(const std::string& name, int major,
                                                   const std::string& folder) {
  Strings folders = usual_folders();
  if (!folder.empty()) folders.push_back(folder);
  std::vector<InstalledProgram> programs = installed(name, folders);
  if (programs.empty()) {
    throw RunError(fmt::format(
        "cannot find {}. Install PostgreSQL's client programs (on Debian and Ubuntu: apt install "
        "postgresql-client), or put their folder on PATH",
        name));
  }
  const auto distance = [&](const InstalledProgram& program) {
    return std::pair(program.major < major, std::abs(program.major - major));
  };
  sort_by(programs, distance);
  return programs;
}

std::string find_server_programs(const std::optional<std::string>& chosen) {
  for (const std::string& folder : chosen ? Strings{*chosen, *chosen + "/bin"} : usual_folders()) {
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
  return version_of(find_server_programs(programs) + "/postgres", server_account());
}

}  // namespace pgconc::lab
