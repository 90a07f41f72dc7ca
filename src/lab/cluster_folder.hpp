#pragma once

#include <map>

#include "pgconc/db/session.hpp"
#include "pgconc/lab/cluster.hpp"
#include "private_folder.hpp"

namespace pgconc::lab {

/// What the servers of one cluster share: programs, a folder, a log and a configuration file.
class ClusterFolder {
 public:
  static constexpr const char* superuser = "postgres";
  static constexpr int primary_port = 5432;

  explicit ClusterFolder(const ClusterOptions& options);

  const std::string& programs() const { return programs_; }
  const PrivateFolder& folder() const { return folder_; }
  const std::string& socket_folder() const;
  std::string data_folder(const std::string& server) const { return folder_.path() + "/" + server; }

  /// Runs one of PostgreSQL's programs to its end. Throws `RunError` or `Interrupted`.
  void run(Strings arguments, const std::string& server, const Stop& stop) const;

  /// How to start a server. Those of one home differ in their names and ports.
  Process::Launch server_launch(const std::string& server, int port) const;

  /// Replaces the configuration: what initdb chose for `server`, and `settings` over that.
  void configure(const std::string& server, const Configuration& settings) const;

  /// Before a step whose failure would otherwise be told with earlier steps' lines.
  void forget_log() const;

  /// The first crash in the log, and what then kept the server from recovering. May be empty.
  std::string logged_failures() const;

  /// Whether the log ends with a second crash, before the server was ready again after the first.
  bool crashed_in_recovery() const;

  /// Throws a `RunError` that ends with the log's last lines.
  [[noreturn]] void fail(std::string_view what) const;

 private:
  Process::Launch launch(Strings arguments, const std::string& server, int end_signal) const;

  std::string programs_;
  bool isolated_;
  std::optional<Account> account_;
  PrivateFolder folder_;
  std::optional<PrivateFolder> socket_folder_;
  Descriptor log_;
};

/// Polls `holds` until it is true. False if `patience` ran out first. Throws `Interrupted`.
template <typename Condition>
bool await(const Stop& stop, Duration patience, const Condition& holds) {
  for (const TimePoint deadline = Clock::now() + patience; !holds();) {
    if (Clock::now() > deadline) return false;
    if (!stop.sleep_for(std::chrono::milliseconds(5))) throw Interrupted();
  }
  return true;
}

}  // namespace pgconc::lab
