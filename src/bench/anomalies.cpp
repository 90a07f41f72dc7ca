#include "pgconc/bench/anomalies.hpp"

#include <fmt/core.h>

#include "pgconc/db/pooler.hpp"
#include "pgconc/explore/prober.hpp"
#include "server/tables.hpp"

namespace pgconc::bench {

void probe_anomalies(const std::vector<workloads::Scenario>& scenarios, const Strings& levels,
                     const Options& options, site::ServerUnderTest& server, const Stop& stop,
                     results::Results& results) {
  const char* const group = "anomalies";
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
  std::string playing;
  try {
    // Connecting comes first, so that a refusal leaves no table behind.
    explore::Prober prober(server.target(), server.session(), options.schema, stop);
    schema.drop_group(group);
    schema.build(group, workloads::scenario_setup());
    for (std::size_t i = 0; i < scenarios.size(); ++i) {
      for (const std::string& level : levels) {
        playing = scenarios[i].name + ", " + plan::isolation_words(level);
        results.anomalies[i].probes.push_back(prober.probe(scenarios[i], level));
      }
    }
    results.complete = true;
  } catch (const RunError& error) {
    if (playing.empty()) throw;
    results.notes.push_back(fmt::format("Stopped at {}: {}.", playing, error.what()));
  } catch (const Interrupted&) {
    results.notes.emplace_back("Interrupted before the last verdict.");
  }
  if (!options.keep_schema && !server.description().throwaway) {
    remove_tables(server.session(), schema, {group}, results.notes);
  }
}

}  // namespace pgconc::bench
