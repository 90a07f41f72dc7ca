#include "pgconc/lab/cluster.hpp"

#include <fmt/core.h>

#include <unistd.h>

#include <csignal>

#include "cluster_folder.hpp"
#include "pgconc/base/guarded.hpp"
#include "standbys.hpp"

namespace pgconc::lab {
namespace {

using namespace std::chrono_literals;

constexpr const char* primary = "data";
constexpr std::int64_t default_max_connections = 100;
constexpr std::int64_t own_connections = 10;

bool accepts_connections(const db::Target& target) {
  try {
    const db::Session probe(target);
    return true;
  } catch (const db::ConnectionError&) {
    return false;
  }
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
  return middle_value(times);
}

}  // namespace

struct Cluster::State {
  State(const ClusterOptions& options, const Stop& stop)
      : home(options),
        flush_time(measure_flush(home.folder().create_file("flush"))),
        // Conflicts are errors, and logging thousands of them a second would be on the clock.
        own_settings{
            {"fsync", options.is_durable ? "on" : "off"},
            {"log_min_messages", "log"},
            {"log_min_error_statement", "panic"},
            {"max_connections", std::to_string(std::max(default_max_connections,
                                                        options.connections + own_connections))}},
        standbys(home) {
    target.set("host", home.socket_folder());
    target.set("port", std::to_string(ClusterFolder::primary_port));
    target.set("user", ClusterFolder::superuser);
    target.set("dbname", "postgres");
    if (options.slow_disk) slow_disk.emplace(home.folder());
    // Trust is safe: there is no TCP port, and nobody else can enter the socket's folder.
    home.run({"initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C", "--username",
              ClusterFolder::superuser},
             primary, stop);
    start(stop);
    if (slow_disk) prove_slow_disk();
  }

  void write_configuration(bool awaits_standbys = true) const {
    Configuration all = settings;
    if (awaits_standbys) all.merge(standbys.settings());
    all.insert(own_settings.begin(), own_settings.end());
    home.configure(primary, all);
  }

  void start(const Stop& stop) {
    home.forget_log();
    write_configuration();
    Process::Launch postgres = home.server_launch(primary, ClusterFolder::primary_port);
    if (slow_disk) {
      for (const std::string& variable : SlowDisk::environment())
        postgres.environment.push_back(variable);
    }
    Process& started = server.emplace(postgres);
    if (!await(stop, 60s, [&] { return started.outcome() || accepts_connections(target); }) ||
        started.outcome()) {
      home.fail("the throwaway server did not start");
    }
  }

  void kill_primary(const Stop& stop) {
    Process& victim = server.value();
    victim.kill_server();
    if (!await(stop, 60s, [&] { return victim.outcome().has_value(); }))
      home.fail("the throwaway server did not die");
    home.forget_log();
  }

  std::string socket_path(int port) const {
    return fmt::format("{}/.s.PGSQL.{}", home.socket_folder(), port);
  }

  /// A new backend inherits the time of the last reload, so it shows when this one is through.
  void reload(const Stop& stop) {
    const auto loaded = [&] {
      return db::Session(target).query("SELECT extract(epoch FROM pg_conf_load_time())").text();
    };
    const std::string before = loaded();
    write_configuration();
    db::Session session(target);
    session.query("SELECT pg_reload_conf()");
    if (!await(stop, 60s, [&] { return loaded() != before; })) {
      home.fail("the throwaway server did not reload its settings");
    }
  }

  /// A server that reloads only logs what it cannot apply.
  void prove_settings() const {
    const db::Rows refused = db::Session(target).query(
        "SELECT name, setting FROM pg_file_settings WHERE error IS NOT NULL");
    if (refused.rows.empty()) return;
    home.fail(fmt::format("the throwaway server did not take {}={}", refused.text(0, 0),
                          refused.text(0, 1)));
  }

  /// The loader only warns of a library that it cannot load, and a static server loads none.
  void prove_slow_disk() {
    slow_disk->set({});
    db::Session(target).query("SELECT pg_logical_emit_message(true, 'pgconc', '')");
    if (!slow_disk->mean_flush_time()) {
      home.fail("cannot slow the disk: the server committed without calling the preloaded library");
    }
  }

  ClusterFolder home;
  Duration flush_time;
  Configuration own_settings;
  Configuration settings;
  db::Target target;
  std::optional<SlowDisk> slow_disk;
  std::optional<Parent> parent;   ///< of a server that was started after a crash
  std::optional<Process> server;  ///< this and the standbys end before their folders go
  Standbys standbys;
  Mutex exit_mutex;  ///< keeps `lasting_failure` from seeing a crash that pgconc makes
};

Cluster::Cluster(const ClusterOptions& options, const Stop& stop)
    : state_(std::make_unique<State>(options, stop)) {}

Cluster::~Cluster() = default;

const db::Target& Cluster::target() const {
  return state_->target;
}

const ClusterFolder& Cluster::home() const {
  return state_->home;
}

const std::string& Cluster::folder() const {
  return state_->home.folder().path();
}

const std::string& Cluster::programs() const {
  return state_->home.programs();
}

Duration Cluster::flush_time() const {
  return state_->flush_time;
}

SlowDisk* Cluster::slow_disk() {
  return state_->slow_disk ? &*state_->slow_disk : nullptr;
}

void Cluster::reload(const Configuration& settings, const Stop& stop) {
  if (std::exchange(state_->settings, settings) != settings) {
    state_->reload(stop);
    state_->standbys.reload();
  }
  state_->prove_settings();
}

void Cluster::restart(const Configuration& settings, const Stop& stop) {
  state_->standbys.keep(0);
  if (std::optional<Process>& server = state_->server) {
    // The fast shutdown, after which unlogged tables keep their rows.
    server->signal(SIGINT);
    await(stop, 10min, [&] { return server->outcome().has_value(); });
  }
  state_->settings = settings;
  state_->start(stop);
  state_->prove_settings();
}

void Cluster::provide_standbys(std::int64_t count, const Stop& stop) {
  Standbys& standbys = state_->standbys;
  if (count == 0 && standbys.count() == 0) return;
  db::Session session(target(), &stop);
  if (standbys.count() == count && standbys.are_synchronous(session)) return;
  standbys.keep(standbys.are_synchronous(session) ? count : 0);
  try {
    // The checkpoint of one copy would remove WAL that the one before has yet to fetch. This slot
    // holds it until the session ends, when each has a slot of its own.
    session.query(
        "SELECT pg_create_physical_replication_slot('copying_' || pg_backend_pid(), true, true)");
    while (standbys.count() < count) standbys.add(stop);
    state_->reload(stop);
    standbys.await_synchronous(session, stop);
  } catch (const RunError&) {
    standbys.keep(0);
    state_->reload(stop);
    throw;
  }
}

void Cluster::settle(const Stop& stop) {
  db::Session session(target(), &stop);
  session.query("CHECKPOINT");
  state_->standbys.await_replay(session, stop);
}

void Cluster::crash(const Stop& stop) {
  const MutexLock lock(state_->exit_mutex);
  state_->kill_primary(stop);
  state_->parent.emplace([&] { state_->start(stop); });
}

void Cluster::fail_over(Duration lag, const Stop& stop) {
  const MutexLock lock(state_->exit_mutex);
  if (lag > Duration::zero()) {
    // A frozen receiver would still find in its socket what was sent meanwhile.
    const db::Rows senders =
        db::Session(target(), &stop).query("SELECT pid FROM pg_stat_replication");
    for (std::size_t i = 0; i < senders.rows.size(); ++i)
      kill(static_cast<pid_t>(senders.integer(i)), SIGSTOP);
    stop.sleep_for(lag);
  }
  state_->kill_primary(stop);
  state_->write_configuration(false);
  const int port = state_->standbys.promote(target(), stop);
  // As an address that moves to the new primary, so that every client follows it.
  if (symlink(state_->socket_path(port).c_str(),
              state_->socket_path(ClusterFolder::primary_port).c_str()) != 0)
    throw_system_error("cannot lead the load to the promoted standby");
  state_->home.forget_log();
}

bool Cluster::adopt_promoted(const Stop& stop) {
  if (!state_->standbys.has_promoted()) return false;
  unlink(state_->socket_path(ClusterFolder::primary_port).c_str());
  state_->standbys.hand_over(primary, stop);
  state_->start(stop);
  return true;
}

std::optional<std::string> Cluster::lasting_failure() {
  const MutexLock lock(state_->exit_mutex);
  if (state_->standbys.has_promoted()) return std::nullopt;
  if (!state_->server.value().outcome() && !state_->home.crashed_in_recovery()) return std::nullopt;
  const std::string failures = logged_failures();
  return "the throwaway server is down and cannot recover" +
         (failures.empty() ? "" : ": " + failures);
}

std::string Cluster::logged_failures() const {
  return state_->home.logged_failures();
}

bool Cluster::is_in_memory() const {
  return lab::is_in_memory(folder());
}

}  // namespace pgconc::lab
