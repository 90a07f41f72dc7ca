#include "pgconc/lab/pooler.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>

#include "cluster_folder.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/pq/connect.hpp"
#include "programs.hpp"

namespace pgconc::lab {
namespace {

constexpr int pooler_port = 6432;
constexpr const char* pooler_file = "pgbouncer.ini";

std::string ini_quoted(const std::string& text) {
  return "'" + replace_all(text, "'", "''") + "'";
}

/// It also tells the backend, and stays on one line.
std::string sql_to_apply(const Configuration& settings) {
  std::string sql = "SELECT pg_backend_pid()";
  for (const auto& [name, value] : settings)
    sql += fmt::format(", set_config({}, {}, false)", db::quote(name), db::quote(value));
  return replace_all(sql, "\n", "\\n");
}

/// Any user is let in, since nobody else can enter the socket's folder.
std::string ini_of(const std::string& folder, const db::Target& database,
                   const PoolerOptions& options) {
  std::string text = "[databases]\nload =";
  for (const auto& [keyword, value] : database.keywords()) {
    if (contains(Strings{"host", "port", "user", "dbname"}, keyword))
      text += fmt::format(" {}={}", keyword, ini_quoted(value));
  }
  return fmt::format(
      R"({} connect_query={}
[pgbouncer]
listen_addr =
unix_socket_dir = {}
listen_port = {}
listen_backlog = 4096
auth_type = any
pool_mode = {}
default_pool_size = {}
max_client_conn = {}
server_idle_timeout = 0
server_lifetime = 1000000
server_login_retry = 0.05
log_connections = 0
log_disconnections = 0
{})",
      text, ini_quoted(sql_to_apply(options.settings)), folder, pooler_port,
      db::to_text(options.mode), options.size, 2 * options.clients + 10,
      pooler_carries_prepared_statements() ? "max_prepared_statements = 1000\n" : "");
}

pq::Result ask(PGconn* connection, const std::string& sql) {
  pq::Result result(PQexec(connection, sql.c_str()));
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
    throw RunError("PgBouncer failed: " + one_line(PQerrorMessage(connection)));
  return result;
}

}  // namespace

bool pooler_carries_prepared_statements() {
  static const bool carries = [] {
    // "PgBouncer 1.18.0 libevent ..."
    const std::string said = version_text(find_pooler(), server_account());
    return strverscmp(said.substr(said.find(' ') + 1).c_str(), "1.21") >= 0;
  }();
  return carries;
}

struct Pooler::State {
  Descriptor log{memfd_create("pgbouncer", MFD_CLOEXEC)};
  std::optional<Process> process;
  db::Target target;
  pq::Native console;
  std::vector<int> backends;

  void start(const ClusterFolder& home, const Stop& stop) {
    Process::Launch launch{{find_pooler(), home.folder().file_path(pooler_file)},
                           home.folder().path(),
                           log.get(),
                           server_account(),
                           SIGKILL};
    Process& started = process.emplace(launch);
    // It has a descriptor for each client and each backend.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
      files.rlim_cur = files.rlim_max;
      prlimit(started.id(), RLIMIT_NOFILE, &files, nullptr);
    }
    db::Target own = target;
    own.set("dbname", "pgbouncer");
    const auto is_up = [&] {
      console = pq::connect(own.keywords(), stop);
      return PQstatus(console.get()) == CONNECTION_OK;
    };
    if (!await(stop, std::chrono::minutes(1), [&] { return started.outcome() || is_up(); }) ||
        started.outcome()) {
      throw RunError("PgBouncer did not start: " +
                     one_line(read_system_file(fmt::format("/proc/self/fd/{}", log.get())), 400));
    }
  }

  /// PgBouncer only logs a setting that fails, so each is tried here too.
  void fill(const PoolerOptions& options, const Stop& stop) {
    std::vector<pq::Native> clients;
    while (static_cast<std::int64_t>(clients.size()) < std::min(options.size, options.clients)) {
      PGconn* const client = clients.emplace_back(pq::connect(target.keywords(), stop)).get();
      const pq::Result result = ask(client, "BEGIN; " + sql_to_apply(options.settings));
      backends.push_back(static_cast<int>(to_integer(PQgetvalue(result.get(), 0, 0)).value_or(0)));
    }
    for (const pq::Native& client : clients) ask(client.get(), "COMMIT");
  }
};

Pooler::Pooler(const Cluster& cluster, const db::Target& database, const PoolerOptions& options,
               const Stop& stop)
    : state_(std::make_unique<State>()) {
  const ClusterFolder& home = cluster.home();
  home.folder().share_file(pooler_file, ini_of(home.socket_folder(), database, options));
  state_->target = database;
  state_->target.set("port", std::to_string(pooler_port));
  state_->target.set("dbname", "load");
  state_->target.set_pooling(options.mode);
  state_->start(home, stop);
  state_->fill(options, stop);
}

Pooler::~Pooler() = default;

const db::Target& Pooler::target() const {
  return state_->target;
}

const std::vector<int>& Pooler::backends() const {
  return state_->backends;
}

Duration Pooler::time_in_queue() {
  const pq::Result stats = ask(state_->console.get(), "SHOW STATS");
  const int column = PQfnumber(stats.get(), "total_wait_time");
  std::chrono::microseconds total{};
  for (int row = 0; column >= 0 && row < PQntuples(stats.get()); ++row)
    total +=
        std::chrono::microseconds(to_integer(PQgetvalue(stats.get(), row, column)).value_or(0));
  return total;
}

}  // namespace pgconc::lab
