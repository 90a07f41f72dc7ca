#include "pgconc/site/configurator.hpp"

#include <fmt/core.h>

#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::site {
namespace {

/// Why pgconc does not let a setting be changed; empty if it does.
std::string objection_to(const std::string& name) {
  constexpr std::string_view clusters_own[] = {
      "port",       "listen_addresses", "hba_file",   "unix_socket_directories",
      "ident_file", "data_directory",   "config_file"};
  if (ends_with(name, "transaction_isolation")) return "use --isolation";
  if (name == "transaction_read_only" || name == "transaction_deferrable") {
    return "it lasts for one transaction; set default_" + name;
  }
  if (name == "synchronous_standby_names") return "use --replicas";
  return contains(clusters_own, name) ? "pgconc needs it to reach the server" : "";
}

std::string refusal(db::Session& session, const std::string& name, const db::SqlError& error) {
  if (error.sqlstate() != sqlstate::insufficient_privilege) return error.what();
  const std::string grant = fmt::format(", or: GRANT SET ON PARAMETER {} TO {}", name,
                                        session.query("SELECT quote_ident(current_user)").text());
  return fmt::format("{}. It needs a superuser{}", error.what(),
                     session.server_version() >= 150000 ? grant : "");
}

}  // namespace

db::Target Configurator::Applied::with_options(db::Target target) const {
  for (const auto& [name, value] : at_connection) target.add_option(name, value);
  return target;
}

Configurator::Configurator(const plan::Plan& plan, ServerUnderTest& server, const Stop& stop,
                           Strings& notes, const MoreSettings& more)
    : server_(server), stop_(stop) {
  const auto look_up = [&](const std::string& name) -> const db::Setting& {
    learn(name, notes);
    return setting(name);
  };
  std::set<results::Settings> combinations;
  for (const plan::PlannedCell& cell : plan.cells) {
    if (!cell.skip_reason.empty() || !server.serves(cell.conditions)) continue;
    results::Settings settings = plan::settings_of(cell.conditions);
    changes_cluster_ = changes_cluster_ || cell.conditions.is_on(plan::unlogged_axis) ||
                       cell.conditions.integer(plan::replicas_axis) > 0;
    for (const auto& entry : settings) learn(entry.first, notes);
    for (results::Settings chosen : more ? more(look_up) : std::vector<results::Settings>()) {
      chosen.insert(settings.begin(), settings.end());
      combinations.insert(std::move(chosen));
    }
    combinations.insert(std::move(settings));
  }
  std::set<std::pair<std::string, std::string>> values;
  std::set<results::Settings> starts;
  for (const results::Settings& settings : combinations) {
    values.insert(settings.begin(), settings.end());
    starts.insert(those_that_need(settings, Change::restart));
  }
  for (const auto& [name, value] : values) try_value(name, value);
  if (!restarts_) return;
  // Some values are within their range, and yet the server cannot start with them.
  for (const results::Settings& settings : starts) {
    try {
      reconfigure(settings, true);
    } catch (const RunError& error) {
      throw UsageError(std::string("--set: ") + error.what());
    }
  }
}

void Configurator::learn(const std::string& name, Strings& notes) {
  if (settings_.count(name) > 0) return;
  db::Setting& setting = settings_[name];
  server_.as_load([&](db::Session& load) {
    setting = db::find_setting(load, name);
    if (setting.is_declared) own_values_.merge(db::read_back(load, {}, {name}));
  });
  const auto refuse = [&](const std::string& reason) {
    throw UsageError(fmt::format("cannot set {}: {}", name, reason));
  };
  if (const std::string reason = objection_to(name); !reason.empty()) refuse(reason);
  if (setting.change == Change::never) refuse("it is fixed when a server is built or initialized");
  if (setting.change == Change::reload || setting.change == Change::restart) {
    if (server_.cluster() == nullptr) {
      refuse(fmt::format(
          "it needs a {} of {}, and pgconc never changes a server's configuration. To try it on a "
          "throwaway cluster, use --local",
          setting.change == Change::reload ? "reload" : "restart", server_.description().name));
    }
    changes_cluster_ = true;
    restarts_ = restarts_ || setting.change == Change::restart;
  }
  if (!setting.is_declared) {
    add_once(notes, fmt::format("The server declares no setting {}, so it has an effect only if "
                                "your SQL, or a library that is loaded later, reads it.",
                                name));
  }
}

void Configurator::try_value(const std::string& name, const std::string& value) {
  db::Session& session = server_.session();
  std::string problem;
  try {
    const Change change = setting(name).change;
    if (change == Change::session) {
      db::read_back(session, {{name, value}}, {});
    } else if (change == Change::connection) {
      read_back({{name, value}});
    } else {
      // Only this way does the server say what is wrong with a value. No reload follows.
      session.query(fmt::format("ALTER SYSTEM SET {} = {}", name, db::quote(value)));
      session.query("ALTER SYSTEM RESET ALL");
    }
    return;
  } catch (const db::SqlError& error) {
    problem = refusal(session, name, error);
  } catch (const RunError& error) {
    problem = error.what();
  }
  throw UsageError(fmt::format("cannot set {}={}: {}", name, value, problem));
}

results::Settings Configurator::those_that_need(const results::Settings& settings,
                                                Change change) const {
  results::Settings found;
  for (const auto& entry : settings) {
    if (setting(entry.first).change == change) found.insert(entry);
  }
  return found;
}

void Configurator::reconfigure(const results::Settings& settings, bool restart) {
  lab::Configuration configuration = those_that_need(settings, Change::restart);
  configuration.merge(those_that_need(settings, Change::reload));
  lab::Cluster& cluster = *server_.cluster();
  if (!restart) return cluster.reload(configuration, stop_);
  try {
    cluster.restart(configuration, stop_);
  } catch (const RunError&) {
    cluster.restart({}, stop_);
    server_.session().reconnect(server_.target());
    throw;
  }
  server_.session().reconnect(server_.target());
}

/// On a new connection, made as the workload's are.
Configurator::Applied Configurator::read_back(const results::Settings& settings) const {
  Applied applied{those_that_need(settings, Change::session),
                  those_that_need(settings, Change::connection)};
  Strings names;
  for (const auto& [name, known] : settings_) {
    if (known.is_declared || settings.count(name) > 0) names.push_back(name);
  }
  if (names.empty()) return applied;
  db::Session probe(applied.with_options(server_.load_target()), &stop_);
  for (const auto& entry : applied.at_connection) {
    if (db::came_with_connection(probe, entry.first)) continue;
    throw RunError(entry.first + " did not take effect: the connection's options were dropped");
  }
  for (const auto& [name, value] : db::read_back(probe, applied.session, names)) {
    if (settings.count(name) > 0) {
      applied.in_effect[name] = value;
    } else if (value != own_values_.at(name) &&
               contains(previous_, results::Settings::value_type(name, value))) {
      throw RunError(fmt::format("{} is still {}, from the cell before", name, value));
    }
  }
  return applied;
}

Configurator::Applied Configurator::apply(const plan::Conditions& conditions) {
  const results::Settings settings = plan::settings_of(conditions);
  if (changes_cluster_ && server_.cluster() != nullptr) {
    // If any cell needs a restart, all get one, or the others would have the warmer caches.
    reconfigure(settings, restarts_);
    server_.cluster()->provide_standbys(conditions.integer(plan::replicas_axis).value_or(0), stop_);
  }
  Applied applied = read_back(settings);
  previous_ = applied.in_effect;
  return applied;
}

void Configurator::settle() {
  if (changes_cluster_ && server_.cluster() != nullptr) server_.cluster()->settle(stop_);
}

}  // namespace pgconc::site
