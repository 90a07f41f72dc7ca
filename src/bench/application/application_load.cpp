#include "pgconc/bench/application_load.hpp"

#include <fmt/core.h>

#include <set>

#include "../run/simulated_disk.hpp"
#include "application_run.hpp"
#include "pgconc/app/recording.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/engine/engine.hpp"

namespace pgconc::bench {
namespace {

/// As the database's defaults, since the application makes its own connections.
void apply_settings(db::Session& session, const results::Settings& settings) {
  const std::string database = db::quote_name(session.query("SELECT current_database()").text());
  for (const auto& [name, value] : settings) {
    // Only this way does a list stay one.
    session.query(
        fmt::format("SELECT set_config({}, {}, true); ALTER DATABASE {} SET {} FROM CURRENT",
                    db::quote(name), db::quote(value), database, db::quote_name(name)));
  }
}

/// They report their statistics as they exit.
bool await_others_exit(db::Session& session) {
  std::vector<int> backends;
  for (const db::Record& row :
       session.records("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND "
                       "backend_type = 'client backend' AND application_name NOT LIKE 'pgconc%'"))
    backends.push_back(static_cast<int>(row.integer()));
  return db::await_exit(session, backends, std::chrono::seconds(5));
}

class ApplicationLoad final : public LoadProcesses {
 public:
  ApplicationLoad(app::Commands commands, const std::string& folder)
      : commands_(std::move(commands)) {
    constexpr std::size_t most_sql = std::size_t{1} << 22U;
    app::read_requests(folder, [&](app::RecordedRequest&& request) {
      routes_.add_recorded(request.route);
      for (const app::ProxiedStatement& statement : request.statements) {
        const std::string sql = to_lower(statement.sql);
        if (has_text(sql, "isolation level") && !starts_with(trim(sql), "show"))
          own_levels_.insert(request.route);
        if (sql_.size() < most_sql) sql_ += sql + "\n";
      }
    });
  }

  Strings warnings(const Job& /*job*/) const override {
    if (own_levels_.empty()) return {};
    return {fmt::format(
        "The application sets its own isolation level in {}, such as {}. Those transactions do not "
        "run at the cell's level.",
        counted(own_levels_.size(), "route"), *own_levels_.begin())};
  }

  /// Each copy of the traffic needs about four threads and eight descriptors here.
  void reserve(const Job& job) override {
    engine::reserve_resources(4 * job.most_connections(), 8 * job.most_connections());
  }

  std::optional<results::Measurement> make_run(const ForeignRun& run) override try {
    results::Measurement measurement = observed(run);
    has_measured_ = true;
    return measurement;
  } catch (const RunError& error) {
    std::string reason = error.what();
    if (!app::take_last_lines(reason).empty()) run.context.listener.warn(error.what());
    if (ends_with(reason, ".")) reason.pop_back();
    if (!has_measured_) ending_ = reason;
    throw RunError(reason);
  }

  std::string ending() const override { return ending_; }

  void conclude(results::Results& results) const override {
    for (const auto& [index, ended] : endings_) {
      results::Cell& cell = results.cells[index];
      if (ended.bad > 0) {
        cell.notes.push_back(fmt::format(
            "the traffic ended with an error {} of {}, and was started again. That takes time, "
            "and repeats its first requests.",
            with_commas(ended.bad), counted(ended.all, "time")));
      }
      Strings missed;
      for (std::size_t i = 0; i < cell.scripts.size(); ++i) {
        if (routes_.is_recorded(i) && cell.scripts[i].latency.empty())
          missed.push_back(cell.scripts[i].name);
      }
      if (missed.empty()) continue;
      cell.notes.push_back(fmt::format(
          "{} had no request in the measured time, such as {}. A longer --duration may reach more.",
          counted(missed.size(), "route"), missed.front()));
    }
  }

 private:
  results::Measurement observed(const ForeignRun& run) {
    const Context& context = run.context;
    site::ServerUnderTest& server = context.prepared.server;
    observe::Observer& observer = context.prepared.database->observer;
    const SamplerGuard guard{observer};
    observe::ObservedRun subject{{}, sql_, true};
    subject.commit_delay = run.commit_delay;
    // The sampler connects first, and so does not get the cell's settings.
    observer.prepare(std::move(subject));
    apply_settings(server.session(), run.settings);
    std::optional<ApplicationRun> application(std::in_place, run, commands_, routes_, client_id_);
    SimulatedDisk disk(server, run.cell.conditions, run.in_effect);
    results::Measurement measurement = application->measure();
    observer.halt();
    disk.finish(measurement);
    TrafficCopies::Endings& total = endings_[&run.cell - context.job.plan.cells.data()];
    total.all += application->endings().all;
    total.bad += application->endings().bad;
    application.reset();
    observer.finish(measurement.run, await_others_exit(server.session()));
    return measurement;
  }

  app::Commands commands_;
  Routes routes_;
  std::string sql_;                   ///< which tells the observer the application's tables
  std::set<std::string> own_levels_;  ///< routes
  std::int64_t client_id_ = 1;        ///< the first was the recording's
  std::map<std::size_t, TrafficCopies::Endings> endings_;  ///< by cell
  bool has_measured_ = false;
  std::string ending_;  ///< a first run that fails speaks for all
};

}  // namespace

std::unique_ptr<LoadProcesses> make_application_load(const app::Commands& commands,
                                                     const std::string& folder) {
  return std::make_unique<ApplicationLoad>(commands, folder);
}

}  // namespace pgconc::bench
