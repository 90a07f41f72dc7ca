#include "pgconc/lab/private_copy.hpp"

#include <fmt/core.h>

#include "../programs.hpp"
#include "archive.hpp"
#include "catalog.hpp"
#include "creation.hpp"
#include "isolation.hpp"
#include "load_errors.hpp"
#include "pgconc/db/explicit_target.hpp"
#include "pgconc/db/known_words.hpp"
#include "pgconc/db/private_databases.hpp"
#include "pgconc/db/schema.hpp"
#include "script_load.hpp"

namespace pgconc::lab {
namespace {

using Kind = db::PrivateDatabases::Kind;

constexpr const char* users_tables_sql =
    "FROM pg_catalog.pg_class WHERE oid >= 16384 AND relkind = 'r' AND relpersistence <> 't'";

/// Runs a script where it can do no harm, and dumps what it made.
LoadFile stage(const LoadFile& script, int server_major, const Loading& loading) {
  ClusterOptions options;
  options.isolated = true;
  options.is_durable = false;
  options.programs = find_server_programs_of(server_major);
  std::optional<Cluster> cluster;
  LoadedScript loaded;
  try {
    loaded = load_script(script, cluster.emplace(options, loading.stop), loading.part(0, 0.8));
  } catch (const RunError& error) {
    throw RunError(fmt::format(
        "{}\nA psql script is first run in a throwaway cluster on this machine, so that it cannot "
        "harm your server. An archive of pg_dump -Fc is restored on your server directly",
        error.what()));
  }
  db::Target database = cluster->target();
  database.set("dbname", loaded.database);
  LoadFile archive = dump_database(database, loading.part(0.8, 1));
  archive.database_options = loaded.database_options;
  archive.more_settings.clear();
  archive.roles.reset();
  return archive;
}

}  // namespace

struct PrivateCopy::State {
  State(db::Target home, Cluster* throwaway, CopyOptions chosen, const Stop& stop_request)
      : server(std::move(home)),
        cluster(throwaway),
        options(std::move(chosen)),
        stop(stop_request) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    if (!databases || cluster != nullptr) return;
    const bool keeps = options.keep && is_loaded;
    try {
      databases->finish(keeps ? std::vector{Kind::original}
                              : std::vector{Kind::clone, Kind::original});
      if (keeps) {
        options.warn(fmt::format("The last run's database is kept as {}. pgconc drop removes it.",
                                 databases->name(Kind::clone)));
      }
    } catch (const std::exception& error) {
      options.warn(fmt::format("pgconc could not remove its databases ({}). Run: pgconc drop",
                               error.what()));
    }
  }

  void load() {
    if (cluster != nullptr && !can_limit_reach()) {
      options.warn(
          "This kernel has no seccomp filters, so a foreign table or a function of the copy may "
          "reach other servers.");
    }
    options.source->is_empty() ? plan_empty_clones() : fill_template();
    if (cluster != nullptr)
      databases->session().give_up_when([this] { return cluster->lasting_failure(); });
    clone = db::with_database(server, databases->name(Kind::clone), stop);
    renew();
    is_loaded = true;
  }

  void plan_empty_clones() {
    DatabaseProperties properties = properties_of(databases.emplace(server, stop).session());
    clone_options = "TEMPLATE = template0 " + properties.options;
    settings = std::move(properties.settings);
    settings_encoding = properties.encoding;
  }

  void fill_template() {
    DataSource& source = *options.source;
    const Loading loading{options, stop, cluster != nullptr ? cluster->programs() : ""};
    // A user's server may refuse, which should be known before the source is read. A script may
    // drop any database of a cluster, so there nothing connects before it has run.
    if (cluster == nullptr) databases.emplace(server, stop);
    options.progress(source.name(), 0);
    const LoadFile& file = source.file(loading.part(0, 0.2));
    const Loading filling = loading.part(file.unnamed ? 0.2 : 0, 0.8);
    if (file.is_archive) {
      restore(file, filling);
    } else if (cluster != nullptr) {
      LoadedScript loaded = load_script(file, *cluster, filling);
      original = std::move(loaded.database);
      settings = std::move(loaded.settings);
      databases.emplace(server, stop);
    } else {
      if (!source.staged) source.staged = stage(file, server_major(), filling.part(0, 0.5));
      restore(*source.staged, filling.part(0.5, 1));
    }
    settle(loading.part(0.8, 1));
    clone_from_template();
    options.progress(source.name(), 1);
  }

  void clone_from_template() {
    // From 15 the default goes through the WAL and the buffers, and leaves the writes to the run.
    clone_options = fmt::format("TEMPLATE = {}{}", db::quote_name(original),
                                server_major() >= 15 ? " STRATEGY = FILE_COPY" : "");
  }

  int server_major() { return databases->session().server_version() / 10000; }

  void restore(const LoadFile& file, const Loading& loading) {
    if (!databases) databases.emplace(server, stop);
    const Archive archive(file, server_major(), cluster != nullptr, loading);
    DatabaseProperties properties = archive.properties();
    if (cluster == nullptr) guess_locale(properties.options);
    create_empty_database(properties.options, server_major(), options,
                          [&](const std::string& all) { databases->create(Kind::original, all); });
    original = databases->name(Kind::original);
    settings = std::move(properties.settings);
    settings_encoding = properties.encoding;
    db::Target target = db::with_database(server, original, stop);
    target.add_option("synchronous_commit", "off");
    db::Session session(target, &stop);
    check_arrival(session, original);
    session.lift_timeouts();
    archive.restore(session);
  }

  /// A script that names no locale most likely comes from a database like the user's own.
  void guess_locale(std::string& wanted) {
    if (has_text(wanted, "LOCALE") || has_text(wanted, "LC_")) return;
    const std::string own = properties_of(databases->session()).options;
    if (option_in(own, "ENCODING") == option_in(wanted, "ENCODING") &&
        locale_of(databases->session()) != "C")
      wanted = own;
  }

  /// A proxy that pgconc did not recognize could lead every name to the user's own database.
  static void check_arrival(db::Session& session, const std::string& database) {
    const std::string reached = session.query("SELECT pg_catalog.current_database()").text();
    if (reached == database) return;
    throw RunError(fmt::format(
        "a connection to database {} arrived in {}. A private copy needs a direct connection",
        database, reached));
  }

  /// Leaves the template with statistics, and with no page that a first reader would have to write.
  void settle(const Loading& loading) {
    db::Session session(db::with_database(server, original, stop), &stop);
    session.lift_timeouts();
    session.query("SET client_min_messages = error; SET vacuum_cost_delay = 0");
    loading.report(0);
    use_encoding(session);
    analyze_local_tables(session);
    loading.report(0.5);
    // It comes last, since it counts the rows that ANALYZE only estimates.
    session.query("VACUUM (FREEZE, DISABLE_PAGE_SKIPPING)");
    const db::Rows tables = session.query(
        fmt::format("SELECT count(*), sum(greatest(reltuples, 0)::int8), "
                    "count(*) FILTER (WHERE relrowsecurity AND NOT row_security_active(oid)), "
                    "(SELECT count(*) FROM pg_catalog.pg_foreign_table) {}",
                    users_tables_sql));
    const std::string& name = options.source->name();
    description = fmt::format("{}, {} in {}, locale {}", options.source->title(),
                              counted(tables.integer(0, 1), "row"),
                              counted(tables.integer(0, 0), "table"), locale_of(session));
    if (tables.integer(0, 0) == 0) options.warn(name + " gave the copy no tables.");
    if (tables.integer(0, 2) > 0) {
      options.warn(fmt::format(
          "Row-level security on {} of the copy does not apply to pgconc's role, so its cost is "
          "measured only if the scripts use SET ROLE.",
          counted(tables.integer(0, 2), "table")));
    }
    if (tables.integer(0, 3) > 0) {
      options.warn(fmt::format(
          "A private copy reaches no other server, so a statement that uses its {} may fail.",
          counted(tables.integer(0, 3), "foreign table")));
    }
    // CREATE DATABASE fails while anyone is connected to its template, as a monitor might be.
    if (cluster == nullptr) {
      databases->session().query("ALTER DATABASE " + db::quote_name(original) +
                                 " ALLOW_CONNECTIONS false");
    }
  }

  db::Target renew(std::size_t number = 0) {
    const std::string database = databases->name(Kind::clone, number);
    databases->drop(Kind::clone, number);
    databases->create(Kind::clone, clone_options, number);
    db::Target target = clone;
    target.set("dbname", database);
    db::Session session(target, &stop);
    check_arrival(session, database);
    if (cluster == nullptr && original.empty()) isolate_database(session);
    use_encoding(session, settings_encoding);
    const std::string alter = "ALTER DATABASE " + db::quote_name(database);
    for (auto setting = settings.begin(); setting != settings.end();) {
      try {
        session.query(alter + " SET " + *setting);
        ++setting;
      } catch (const db::SqlError& error) {
        if (is_loaded) throw;
        const std::string name = split(*setting, ' ')[0];
        options.warn(fmt::format("The copy lacks its source's setting of {}: {}.", as_utf8(name),
                                 as_utf8(db::without_values(error, name))));
        setting = settings.erase(setting);
      }
    }
    return target;
  }

  db::Target server;
  Cluster* cluster;  ///< null on a user's server
  CopyOptions options;
  const Stop& stop;
  std::optional<db::PrivateDatabases> databases;
  std::string original;  ///< the template; empty for `no_data`
  Strings settings;      ///< that each clone gets, since a template does not pass them on
  std::string settings_encoding;
  std::string clone_options;  ///< of CREATE DATABASE
  db::Target clone;
  std::string description;
  bool is_loaded = false;
};

PrivateCopy::PrivateCopy(const db::Target& server, CopyOptions options, const Stop& stop)
    : state_(std::make_unique<State>(server, nullptr, std::move(options), stop)) {
  state_->load();
}

PrivateCopy::PrivateCopy(Cluster& cluster, CopyOptions options, const Stop& stop)
    : state_(std::make_unique<State>(cluster.target(), &cluster, std::move(options), stop)) {
  state_->load();
}

PrivateCopy::~PrivateCopy() = default;

const db::Target& PrivateCopy::target() const {
  return state_->clone;
}

void PrivateCopy::renew() {
  try {
    state_->renew();
  } catch (const db::ConnectionError&) {
    // After a backend crashes, the others answer for a moment before the server restarts.
    if (state_->databases->is_given_up()) throw;
    state_->renew();
  }
}

db::Target PrivateCopy::renew_other(std::size_t number) {
  return state_->renew(number);
}

void PrivateCopy::keep_as_template(db::Session& clone) {
  DatabaseProperties properties = properties_of(clone);
  state_->settings = std::move(properties.settings);
  state_->settings_encoding = properties.encoding;
  state_->databases->promote_clone();
  state_->original = state_->databases->name(Kind::original);
  state_->clone_from_template();
}

void PrivateCopy::drop_template() {
  state_->databases->drop_other_clones();
  state_->databases->drop(Kind::original);
}

std::string PrivateCopy::server_name() const {
  return state_->databases->session().name();
}

const std::string& PrivateCopy::description() const {
  return state_->description;
}

void make_all_unlogged(db::Session& clone) {
  db::set_unlogged(clone, fmt::format("SELECT oid {}", users_tables_sql), true);
}

}  // namespace pgconc::lab
