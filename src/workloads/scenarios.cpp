#include <toml++/toml.h>

#include "pgconc/workloads/anomalies.hpp"
#include "sql_files.hpp"

namespace pgconc::workloads {
namespace {

Scenario read_scenario(const toml::table& table) {
  Scenario scenario{table["name"].value<std::string>().value(),
                    table["plain_name"].value<std::string>().value(),
                    one_line(table["description"].value<std::string>().value())};
  for (const toml::node& node : table["steps"].ref<toml::array>()) {
    const toml::node_view step(node);
    scenario.steps.push_back(
        {step["on"].value<std::string>().value(), step["sql"].value<std::string>().value(),
         step["anomalous"].value<std::string>(), step["otherwise"].value<std::string>()});
  }
  return scenario;
}

std::vector<Scenario> read_scenarios() {
  std::multimap<std::int64_t, Scenario> ordered;
  for (const auto& [path, text] : sql_files()) {
    if (!starts_with(path, "anomalies/") || !ends_with(path, ".toml")) continue;
    const toml::table table = toml::parse(text, path);
    ordered.emplace(table["order"].value<std::int64_t>().value(), read_scenario(table));
  }
  std::vector<Scenario> all;
  for (auto& entry : ordered) all.push_back(std::move(entry.second));
  return all;
}

std::string simplified(std::string_view name) {
  return replace_all(replace_all(to_lower(name), "-", "_"), " ", "_");
}

}  // namespace

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = read_scenarios();
  return all;
}

const Scenario& find_scenario(std::string_view name) {
  Strings names;
  for (const Scenario& scenario : scenarios()) {
    for (const std::string& own : {scenario.name, simplified(scenario.plain_name)}) {
      if (simplified(own) == simplified(name)) return scenario;
      names.push_back(own);
    }
  }
  throw UsageError(unknown_name("anomaly", name, names));
}

std::vector<db::FileCommand> scenario_setup() {
  return {
      {std::string(sql_files().at("anomalies/setup.sql")), "create", {"sql/anomalies/setup.sql"}}};
}

std::string scenario_reset() {
  return std::string(sql_files().at("anomalies/reset.sql"));
}

}  // namespace pgconc::workloads
