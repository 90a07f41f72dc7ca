#pragma once

#include "pgconc/db/settings.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/site/server_under_test.hpp"

namespace pgconc::site {

/// Gives one server the settings and the standbys of each cell in turn. A user's own server gets
/// only settings of the workload's connections.
class Configurator {
 public:
  /// Gives settings that a search may add to those of any cell. It can ask what a setting is.
  using MoreSettings = std::function<std::vector<results::Settings>(
      const std::function<const db::Setting&(const std::string&)>& look_up)>;

  /// Tries every value that the plan has for this server. Throws `UsageError` for one that is wrong
  /// or cannot be applied here.
  Configurator(const plan::Plan& plan, ServerUnderTest& server, const Stop& stop, Strings& notes,
               const MoreSettings& more = {});

  /// What the workload's connections have to apply for themselves.
  struct Applied {
    results::Settings session;
    results::Settings at_connection;
    results::Settings in_effect;  ///< all of the cell's, as the server shows them

    db::Target with_options(db::Target target) const;
  };

  /// Before the set-up. Throws `RunError` unless it can prove that the cell's settings hold, and
  /// no other cell's.
  Applied apply(const plan::Conditions& conditions);

  /// After the set-up. Where cells change the cluster, leaves it in the same state for each.
  void settle();

  /// One that the plan names.
  const db::Setting& setting(const std::string& name) const { return settings_.at(name); }

 private:
  using Change = db::Setting::Change;

  void learn(const std::string& name, Strings& notes);
  void try_value(const std::string& name, const std::string& value);
  results::Settings those_that_need(const results::Settings& settings, Change change) const;
  void reconfigure(const results::Settings& settings, bool restart);
  Applied read_back(const results::Settings& settings) const;

  ServerUnderTest& server_;
  const Stop& stop_;
  std::map<std::string, db::Setting> settings_;
  results::Settings own_values_;  ///< as the server shows them
  results::Settings previous_;
  bool restarts_ = false;
  bool changes_cluster_ = false;
};

}  // namespace pgconc::site
