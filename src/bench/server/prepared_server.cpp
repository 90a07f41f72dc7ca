#include "prepared_server.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/level_probe.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/lab/pooler.hpp"
#include "pgconc/observe/standby_watch.hpp"
#include "setting_differences.hpp"

namespace pgconc::bench {
namespace {

/// A pooler keeps its own count.
std::int64_t slots_for_load(const Job& job, const site::ServerUnderTest& server) {
  return server.load_target().pooling() == pq::Pooling::none ? job.most_connections() : 0;
}

/// A plan that leaves no slot for the sampler runs without it.
std::optional<Duration> sample_interval(const Job& job, site::ServerUnderTest& server,
                                        Strings& notes) {
  if (job.options.sample_interval == Duration::zero()) return Duration::zero();
  try {
    db::check_connection_slots(server.session(), slots_for_load(job, server) + 1);
    return job.options.sample_interval;
  } catch (const RunError&) {
    add_once<std::string>(
        notes, "Waits are not sampled: the server has no connection left for the sampler.");
    return Duration::zero();
  }
}

bool takes_advisory_locks(const workloads::Task& task) {
  const std::vector<workloads::WeightedFile>& scripts = task.source.scripts;
  return task.source.built_in && any_of(scripts, [](const auto& script) {
           return has_text(script.file.text, "pg_advisory");
         });
}

void skip(results::Cell& cell, const std::string& reason) {
  cell.status = results::Status::skipped;
  cell.error = reason;
}

/// A server that only speaks the protocol may lack a level, or quietly give another.
void fit_cells(const Job& job, site::ServerUnderTest& server, db::LevelProbe& probe,
               results::Results& results) {
  std::map<std::string, std::string> levels;
  const bool has_advisory_locks = db::has_advisory_locks(server.session());
  for (std::size_t i = 0; i < results.cells.size(); ++i) {
    results::Cell& cell = results.cells[i];
    if (cell.status == results::Status::skipped || !server.serves(cell.conditions)) continue;
    const std::string asked = plan::isolation_words(cell.isolation);
    try {
      if (levels.count(asked) == 0) levels.emplace(asked, probe.in_effect(asked));
      cell.isolation = replace_all(levels[asked], " ", "_");
    } catch (const db::SqlError& error) {
      skip(cell, fmt::format("the server refuses {}: {}", asked, error.what()));
    }
    if (!has_advisory_locks && takes_advisory_locks(job.tasks[job.plan.cells[i].task])) {
      skip(cell, "the server has no advisory locks");
    }
  }
}

void fit_cells_to_pooler(const Job& job, site::ServerUnderTest& server, const Stop& stop,
                         results::Results& results) {
  const bool is_pooled = server.load_target().pooling() == pq::Pooling::transaction;
  if (is_pooled && !job.options.keeps_servers_level) {
    add_once<std::string>(results.notes,
                          "Behind a pooler in transaction mode each transaction sets its own level "
                          "and settings, which costs the server a little, but no round trip.");
  }
  const bool lacks_names =
      is_pooled && !db::carries_prepared_statements(server.load_target(), stop);
  for (std::size_t i = 0; i < results.cells.size(); ++i) {
    results::Cell& cell = results.cells[i];
    if (cell.status == results::Status::skipped || !server.serves(cell.conditions)) continue;
    // This also finds, before anything runs, that PgBouncer is not installed.
    const bool own_lacks_names = cell.conditions.integer(plan::pool_size_axis) &&
                                 !lab::pooler_carries_prepared_statements() &&
                                 cell.conditions.text(plan::pooler_axis) == "transaction";
    if (!(lacks_names || own_lacks_names) ||
        job.plan.cells[i].load.protocol != plan::Protocol::prepared)
      continue;
    skip(cell,
         "this pooler in transaction mode does not carry named prepared statements; use "
         "--protocol extended or --protocol simple");
  }
}

}  // namespace

void check_standbys(const Job& job, site::ServerUnderTest& server) {
  if (!job.options.needs_standbys || !observe::lacks_synchronous_standbys(server.session())) return;
  const std::string name = "synchronous_commit";
  const auto check = [&](db::Session& session, const results::Settings& choice) {
    const std::string level = db::read_back(session, choice, {name}).at(name);
    if (level == "off" || level == "local") return;
    throw RunError(
        fmt::format("{} has fewer standbys streaming than its synchronous_standby_names asks for, "
                    "so every commit with synchronous_commit={} would wait for ever",
                    server.session().name(), level));
  };
  // The set-up commits as its own role does by default, and the load as its cell says.
  check(server.session(), {});
  std::set<results::Settings> choices;
  for (const plan::PlannedCell& cell : job.plan.cells) {
    if (!cell.skip_reason.empty() || !server.serves(cell.conditions)) continue;
    const results::Settings settings = plan::settings_of(cell.conditions);
    const auto chosen = settings.find(name);
    choices.insert(chosen == settings.end() ? results::Settings() : results::Settings{*chosen});
  }
  server.as_load([&](db::Session& load) {
    for (const results::Settings& choice : choices) check(load, choice);
  });
}

SharedDatabase::SharedDatabase(const Job& job, site::ServerUnderTest& server, const Stop& stop,
                               Listener& listener, Strings& notes)
    : admin(server),
      tables(job, server, stop, listener, notes),
      observer(server.session(), server.target(), sample_interval(job, server, notes), stop, notes),
      failovers(server.session(), notes) {}

std::deque<PreparedServer> prepare_servers(const Job& job, site::ServersUnderTest& servers,
                                           const Stop& stop, Listener& listener,
                                           results::Results& results) {
  std::deque<PreparedServer> prepared_servers;
  note_differences_between(servers, results.notes);
  for (site::ServerUnderTest& server : servers) {
    server.as_load([&](db::Session& load) {
      db::LevelProbe probe(load, server.target(), stop);
      fit_cells(job, server, probe, results);
      probe.finish();
    });
    fit_cells_to_pooler(job, server, stop, results);
    // It may restart the server, so it comes before all that holds a lock or a connection.
    site::Configurator configurator(
        job.plan, server, stop, results.notes,
        [&](const auto& look_up) { return job.strategy->settings_to_try(look_up); });
    auto* const twin = first_where(prepared_servers, [&](const PreparedServer& other) {
      return db::are_in_one_database(other.server.session(), server.session());
    });
    check_standbys(job, server);
    std::shared_ptr<SharedDatabase> database =
        twin != nullptr
            ? twin->database
            : std::make_shared<SharedDatabase>(job, server, stop, listener, results.notes);
    if (const std::int64_t slots = slots_for_load(job, server); slots > 0)
      db::check_connection_slots(server.session(), slots, server.load_role());
    prepared_servers.push_back(
        {server, std::move(configurator), std::move(database), ServerNames(server)});
  }
  const auto is_skipped = [](const results::Cell& cell) {
    return cell.status == results::Status::skipped;
  };
  if (all_of(results.cells, is_skipped)) {
    throw RunError(results.cells.front().error.value_or(""));
  }
  return prepared_servers;
}

}  // namespace pgconc::bench
