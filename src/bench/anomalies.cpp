#include "pgconc/bench/anomalies.hpp"

#include <fmt/core.h>

#include "pgconc/db/pooler.hpp"
#include "pgconc/explore/prober.hpp"
#include "server/tables.hpp"

namespace pgconc::bench {
namespace {

const char* const group = "anomalies";

/// False if it was cut short.
bool play(explore::Prober& prober, const std::vector<workloads::Scenario>& scenarios,
          const Strings& levels, results::Results& results) {
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    for (const std::string& level : levels) {
      try {
        results.anomalies[i].probes.push_back(prober.probe(scenarios[i], level));
      } catch (const RunError& error) {
        results.notes.push_back(fmt::format("Stopped at {}, {}: {}.", scenarios[i].name,
                                            plan::isolation_words(level), error.what()));
        return false;
      }
    }
  }
  return true;
}

}  // namespace

void probe_anomalies(const std::vector<workloads::Scenario>& scenarios, const Strings& levels,
                     const Options& options, site::ServerUnderTest& server, const Stop& stop,
                     results::Results& results) {
  results.targets = {server.description()};
  for (const workloads::Scenario& scenario : scenarios) {
    results.anomalies.push_back({scenario.name, scenario.plain_name, scenario.description});
  }
  if (server.target().pooling() == pq::Pooling::transaction) {
    db::demand_admin_target("seeing which connection blocks which");
  }
  db::Schema schema(server.session(), options.schema);
  schema.check_writable();
  schema.check_for_clash(group, workloads::scenario_setup());
  try {
    // Connecting comes first, so that a refusal leaves no table behind.
    explore::Prober prober(server.target(), server.session(), options.schema, stop);
    schema.drop_group(group);
    schema.build(group, workloads::scenario_setup());
    results.complete = play(prober, scenarios, levels, results);
  } catch (const Interrupted&) {
    results.notes.emplace_back("Interrupted before the last verdict.");
  }
  if (!options.keep_schema && !server.description().throwaway) {
    remove_tables(server.session(), schema, {group}, results.notes);
  }
}

}  // namespace pgconc::bench
