#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pgconc/pq/pooling.hpp"
#include "pgconc/pq/server.hpp"

namespace pgconc::db {

/// A server, as libpq's keywords. Whatever is not among them, libpq takes from its environment
/// variables, service file and password file. No message from here holds a password.
class Target {
 public:
  using Keywords = std::vector<std::pair<std::string, std::string>>;

  /// Adds the keywords of a URI or a conninfo string; anything else is a database's name.
  /// Throws `UsageError`.
  void add(const std::string& dsn);
  void set(const std::string& keyword, const std::string& value);

  /// Has the server start each connection with this setting, beside any other options.
  void add_option(const std::string& name, const std::string& value);

  /// Of several hosts, has libpq try this one first, unless `load_balance_hosts` shuffles them.
  void prefer(const pq::Server& server);
  /// The same, and turns `load_balance_hosts` off.
  void stay_with(const pq::Server& server);

  /// With pgconc's defaults for what neither the user nor the environment gave.
  Keywords keywords() const;
  std::string conninfo() const;
  /// As a DSN for a command line: only what was given, and no password.
  std::string shown() const;

  /// "user@host:port/database", as far as it is known without connecting.
  std::string name() const;
  bool is_on_this_machine() const;

  /// None until a session has found a pooler there.
  pq::Pooling pooling() const { return pooling_; }
  void set_pooling(pq::Pooling pooling) { pooling_ = pooling; }

 private:
  /// Empty if neither given nor in libpq's defaults.
  std::string effective(const std::string& keyword) const;

  Keywords given_;
  pq::Pooling pooling_ = pq::Pooling::none;
};

/// Whether it is a URI or a conninfo string, and not just a database's name.
bool is_connection_string(std::string_view text);

/// Whether one of libpq's variables names a server, a database or a user.
bool environment_names_target();

/// Unsets all of libpq's variables, so that none can steer a connection to a throwaway cluster.
/// Returns the names of those that would have changed a connection's settings.
std::vector<std::string> forget_environment();

/// `text` as it is, unless it is a connection string that holds a secret.
std::string without_password(const std::string& text);

/// Those that hold no password, passphrase or key.
Target::Keywords without_secrets(Target::Keywords keywords);

/// Those of libpq's variables that are set and hold no secret, each with its value.
Target::Keywords public_environment();

/// Makes these libpq's variables, but keeps this process's own secrets and the files that hold
/// them.
void adopt_environment(const Target::Keywords& variables);

std::string libpq_version();

}  // namespace pgconc::db
