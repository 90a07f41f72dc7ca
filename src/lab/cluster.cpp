#include "pgconc/lab/cluster.hpp"

#include <fmt/core.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "pgconc/db/session.hpp"
#include "private_folder.hpp"
#include "programs.hpp"

namespace pgconc::lab {
namespace {

using namespace std::chrono_literals;

constexpr const char* superuser = "postgres";
constexpr const char* port = "5432";
constexpr std::int64_t default_max_connections = 100;
constexpr std::int64_t own_connections = 10;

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

/// Overwrites a page that is already on disk, as a commit does with the WAL.
Duration measure_flush(const Descriptor& file) {
  const std::string page(8192, 'w');
  std::vector<Duration> times;
  const TimePoint end = Clock::now() + 200ms;
  while (times.size() < 5 || (times.size() < 101 && Clock::now() < end)) {
    const TimePoint start = Clock::now();
    if (pwrite(file.get(), page.data(), page.size(), 0) < 0 || fdatasync(file.get()) != 0) {
      throw_system_error("cannot write in the throwaway cluster's folder");
    }
    times.push_back(Clock::now() - start);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

struct Cluster::State {
  State(const ClusterOptions& options, const Stop& stop)
      : programs(find_server_programs(options.programs)),
        account(server_account()),
        folder(choose_parent(options, account), account),
        log(folder.create_file("log")),
        flush_time(measure_flush(folder.create_file("flush"))) {
    if (!can_hold_socket(folder.path())) socket_folder.emplace("/tmp", account);
    const std::string& socket = (socket_folder ? *socket_folder : folder).path();
    target.set("host", socket);
    target.set("port", port);
    target.set("user", superuser);
    target.set("dbname", "postgres");
    if (options.slow_disk) slow_disk.emplace(folder);
    initialize(stop);
    start(socket, std::max(default_max_connections, options.connections + own_connections), stop);
    if (slow_disk) prove_slow_disk();
  }

  Process::Launch launch(Strings arguments, int end_signal) const {
    arguments[0] = programs + "/" + arguments[0];
    arguments.insert(arguments.end(), {"-D", folder.path() + "/data"});
    return {std::move(arguments), folder.path(), log.get(), account, end_signal};
  }

  void initialize(const Stop& stop) const {
    // Trust is safe: there is no TCP port, and nobody else can enter the socket's folder.
    Process initdb(launch({"initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C",
                           "--username", superuser},
                          SIGKILL));
    while (!initdb.outcome()) {
      if (!stop.sleep_for(5ms)) throw Interrupted();
    }
    if (!*initdb.outcome()) fail("initdb failed");
  }

  void start(const std::string& socket, std::int64_t max_connections, const Stop& stop) {
    // SIGQUIT is the immediate shutdown. SIGKILL would leave shared memory and busy backends.
    // Conflicts are errors, and logging thousands of them a second would be on the clock.
    Process::Launch postgres =
        launch({"postgres", "-k", socket, "-p", port, "-c", "listen_addresses=", "-c",
                "log_min_messages=log", "-c", "log_min_error_statement=panic", "-c",
                fmt::format("max_connections={}", max_connections)},
               SIGQUIT);
    if (slow_disk) postgres.environment = SlowDisk::environment();
    server.emplace(postgres);
    for (const TimePoint deadline = Clock::now() + 60s;;) {
      try {
        const db::Session probe(target);
        return;
      } catch (const db::ConnectionError&) {
        if (server->outcome() || Clock::now() > deadline)
          fail("the throwaway server did not start");
      }
      if (!stop.sleep_for(10ms)) throw Interrupted();
    }
  }

  /// The loader only warns of a library that it cannot load, and a static server loads none.
  void prove_slow_disk() {
    slow_disk->set({});
    db::Session(target).query("SELECT pg_logical_emit_message(true, 'pgconc', '')");
    if (!slow_disk->mean_flush_time()) {
      fail("cannot slow the disk: the server committed without calling the preloaded library");
    }
  }

  [[noreturn]] void fail(std::string_view what) const {
    Strings lines = split(read_system_file(folder.file_path("log")), '\n');
    if (lines.size() > 6) lines.erase(lines.begin(), lines.end() - 6);
    throw RunError(fmt::format("{}:\n{}", what, join(lines, "\n")));
  }

  std::string programs;
  std::optional<Account> account;
  PrivateFolder folder;
  std::optional<PrivateFolder> socket_folder;
  Descriptor log;
  Duration flush_time;
  db::Target target;
  std::optional<SlowDisk> slow_disk;
  std::optional<Process> server;  ///< last, so that it ends before its folders go
};

Cluster::Cluster(const ClusterOptions& options, const Stop& stop)
    : state_(std::make_unique<State>(options, stop)) {}

Cluster::~Cluster() = default;

const db::Target& Cluster::target() const {
  return state_->target;
}

const std::string& Cluster::folder() const {
  return state_->folder.path();
}

Duration Cluster::flush_time() const {
  return state_->flush_time;
}

SlowDisk* Cluster::slow_disk() {
  return state_->slow_disk ? &*state_->slow_disk : nullptr;
}

bool Cluster::is_in_memory() const {
  return lab::is_in_memory(folder());
}

}  // namespace pgconc::lab
