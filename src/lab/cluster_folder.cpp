#include "cluster_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "programs.hpp"

namespace pgconc::lab {
namespace {

constexpr const char* configuration_file = "postgresql.conf";
constexpr off_t reserved_log_bytes = off_t{1} << 20U;

std::string choose_parent(const ClusterOptions& options, const std::optional<Account>& account) {
  if (!options.parent) return temporary_parent(account);
  std::error_code error;
  std::filesystem::create_directories(*options.parent, error);
  if (error)
    throw UsageError(
        fmt::format("--data-dir: cannot use {}: {}", *options.parent, error.message()));
  return *options.parent;
}

/// Both libpq and the server read the socket's folder as a list.
bool can_hold_socket(const std::string& folder) {
  return folder.size() + std::string_view("/.s.PGSQL.5432").size() <
             sizeof(sockaddr_un::sun_path) &&
         folder.find_first_of(",\"") == std::string::npos;
}

std::string file_quoted(const std::string& text) {
  return "'" + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "'", "''"), "\n", "\\n") +
         "'";
}

}  // namespace

ClusterFolder::ClusterFolder(const ClusterOptions& options)
    : programs_(find_server_programs(options.programs)),
      isolated_(options.isolated),
      account_(server_account()),
      folder_(choose_parent(options, account_), account_),
      log_(folder_.create_file("log")) {
  if (!can_hold_socket(folder_.path())) socket_folder_.emplace("/tmp", account_);
}

const std::string& ClusterFolder::socket_folder() const {
  return (socket_folder_ ? *socket_folder_ : folder_).path();
}

Process::Launch ClusterFolder::launch(Strings arguments, const std::string& server,
                                      int end_signal) const {
  arguments[0] = programs_ + "/" + arguments[0];
  arguments.insert(arguments.end(), {"-D", data_folder(server)});
  return {std::move(arguments), folder_.path(), log_.get(), account_, end_signal};
}

void ClusterFolder::run(Strings arguments, const std::string& server, const Stop& stop) const {
  const std::string name = arguments[0];
  forget_log();
  Process program(launch(std::move(arguments), server, SIGKILL));
  await(stop, std::chrono::hours(24), [&] { return program.outcome().has_value(); });
  if (program.outcome() != true) fail(name + " failed");
}

Process::Launch ClusterFolder::server_launch(const std::string& server, int port) const {
  // SIGQUIT is the immediate shutdown. SIGKILL would leave shared memory and busy backends.
  Process::Launch postgres =
      launch({"postgres", "-k", socket_folder(), "-p", std::to_string(port), "-c",
              "listen_addresses=", "-c", "config_file=" + folder_.file_path(configuration_file)},
             server, SIGQUIT);
  if (!isolated_) return postgres;
  // A standby must reach its primary.
  postgres.reach = port == primary_port ? Reach::nothing : Reach::unix_sockets;
  // libpq then refuses with these words, unless the connection string sets both, as a standby's
  // does.
  for (const std::string name : {"PGTARGETSESSIONATTRS", "PGGSSENCMODE"})
    postgres.environment.push_back(name + "=a private copy may not reach other servers");
  return postgres;
}

void ClusterFolder::configure(const std::string& server, const Configuration& settings) const {
  std::string text = "include " + file_quoted(data_folder(server) + "/postgresql.conf") + "\n";
  for (const auto& [name, value] : settings) text += name + " = " + file_quoted(value) + "\n";
  folder_.share_file(configuration_file, text);
}

void ClusterFolder::forget_log() const {
  if (ftruncate(log_.get(), 0) != 0 || lseek(log_.get(), 0, SEEK_SET) != 0) {
    throw_system_error("cannot empty the throwaway cluster's log");
  }
  // A server that fills the disk must still be able to say so. Not every file system can reserve.
  fallocate(log_.get(), FALLOC_FL_KEEP_SIZE, 0, reserved_log_bytes);
}

bool ClusterFolder::crashed_in_recovery() const {
  // This is asked while the clock runs, and settings can make the log large.
  constexpr std::streamoff most_bytes = 64 << 10U;
  std::ifstream log(folder_.file_path("log"), std::ios::ate);
  log.seekg(std::max<std::streamoff>(log.tellg() - most_bytes, 0));
  int crashes = 0;
  for (std::string line; std::getline(log, line);) {
    if (ends_with(line, "database system is ready to accept connections")) crashes = 0;
    if (ends_with(line, "all server processes terminated; reinitializing")) ++crashes;
  }
  return crashes > 1;
}

std::string ClusterFolder::logged_failures() const {
  Strings causes;
  std::string fatal;
  for (const std::string& line : split(read_system_file(folder_.file_path("log")), '\n')) {
    const auto says = [&](const char* words) { return has_text(line, words); };
    if (!says(":  ")) continue;
    const std::string message = line.substr(line.find(":  ") + 3);
    if (says("PANIC:  ") || says("was terminated by signal")) {
      if (causes.empty()) causes.push_back(message);
    } else if (says("FATAL:  could not") && says(" file ")) {
      fatal = message;
    }
  }
  if (!fatal.empty()) add_once(causes, fatal);
  return join(causes, "; ");
}

void ClusterFolder::fail(std::string_view what) const {
  Strings lines = split(read_system_file(folder_.file_path("log")), '\n');
  // What went well, and pgconc's own knocking, would crowd out the cause. The statement of a
  // backend that crashed may hold the user's data.
  const auto is_routine = [](const std::string& line) {
    return starts_with(line, "\t") || has_text(line, "process was running") ||
           has_text(line, "database system") || has_text(line, "LOG:  checkpoint") ||
           has_text(line, "LOG:  starting") || has_text(line, "LOG:  listening");
  };
  erase_if(lines, is_routine);
  if (lines.size() > 6) lines.erase(lines.begin(), lines.end() - 6);
  throw RunError(fmt::format("{}:\n{}", what, join(lines, "\n")));
}

}  // namespace pgconc::lab
