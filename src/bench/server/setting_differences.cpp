#include "setting_differences.hpp"

#include <fmt/core.h>

#include <set>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/server.hpp"

namespace pgconc::bench {
namespace {

/// These say where a server and its files are, so any two differ in them.
bool is_a_location(const std::string& name) {
  constexpr std::string_view names[] = {"port", "listen_addresses", "cluster_name",
                                        "primary_conninfo", "primary_slot_name"};
  return contains(names, name) || ends_with(name, "_file") || ends_with(name, "_directory");
}

/// Adds the names of those that only one has, or that they have with different values.
void add_unequal(std::set<std::string>& names, const results::Settings& first,
                 const results::Settings& second) {
  std::vector<std::pair<std::string, std::string>> unequal;
  std::set_symmetric_difference(first.begin(), first.end(), second.begin(), second.end(),
                                std::back_inserter(unequal));
  for (const auto& entry : unequal) {
    if (!is_a_location(entry.first)) names.insert(entry.first);
  }
}

/// One that is not `recorded` has its default, which depends on the server's version.
std::optional<std::string> value_on(db::Session& session, const results::Settings& recorded,
                                    const std::string& name) {
  if (const auto found = recorded.find(name); found != recorded.end()) return found->second;
  const std::optional<db::Rows> rows = db::query_if_supported(
      session,
      "SELECT current_setting(name) FROM pg_settings WHERE setting IS NOT DISTINCT FROM "
      "boot_val AND name = " +
          db::quote(name));
  if (!rows || rows->rows.empty()) return std::nullopt;
  return rows->text();
}

std::string assignment(const std::string& name, const std::string& value) {
  return fmt::format("{}={}", name, value.empty() ? "''" : value);
}

}  // namespace

void note_differences_between(site::ServersUnderTest& servers, Strings& notes) {
  std::set<std::string> names;
  for (const site::ServerUnderTest& server : servers) {
    add_unequal(names, servers.front().description().settings, server.description().settings);
  }
  if (names.empty()) return;
  Strings sides;
  for (site::ServerUnderTest& server : servers) {
    Strings values;
    server.as_load([&](db::Session& load) {
      for (const std::string& name : names) {
        const std::optional<std::string> value =
            value_on(load, server.description().settings, name);
        values.push_back(value ? assignment(name, *value) : name + " unknown");
      }
    });
    sides.push_back(fmt::format("{} has {}", server.description().label, join(values, ", ")));
  }
  notes.push_back(fmt::format("The targets' settings differ: {}.", join(sides, "; ")));
}

results::Settings changed_settings(site::ServerUnderTest& server, const results::Settings& sets,
                                   Strings& cells_notes) {
  results::Settings changed;
  Strings values;
  try {
    server.connect_as_load([&](db::Session& load) {
      const db::ServerFacts facts = db::read_server_facts(load);
      const results::Settings& now = facts.settings;
      if (facts.version != server.description().version)
        values.push_back(assignment("server_version", facts.version));
      std::set<std::string> names;
      add_unequal(names, server.description().settings, now);
      for (const std::string& name : names) {
        const std::optional<std::string> value = value_on(load, now, name);
        if (!value || sets.count(name) > 0) continue;
        values.push_back(assignment(name, changed[name] = *value));
      }
    });
  } catch (const RunError& error) {
    cells_notes.push_back(
        fmt::format("the server's settings could not be read after a run: {}", error.what()));
  }
  if (!values.empty()) {
    cells_notes.push_back(
        "after a run, a connection got other settings than at the start of the job: " +
        join(values, ", "));
  }
  return changed;
}

}  // namespace pgconc::bench
