#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// What `pgconc anomalies` saw.
namespace pgconc::results {

/// One statement that was sent. Steps are numbered from 1, in the order of sending.
struct ProbeStep {
  std::string connection;  ///< "A", "B" or "C"
  std::string sql;
  std::optional<std::string> anomalous;       ///< what it returns if the anomaly happens
  std::optional<std::string> returned;        ///< its values, if it is a query and did not fail
  std::optional<std::string> blocked_by;      ///< the connection that the server said it waited for
  std::optional<std::int64_t> resumed_after;  ///< the last step sent before that wait ended
  std::optional<std::string> sqlstate;        ///< with `error`, if the server aborted it
  std::optional<std::string> error;
};

/// One scenario, played at one isolation level.
struct Probe {
  std::string isolation;
  std::optional<std::string> prevented_by;  ///< "blocking", "abort" or "snapshot"
  std::optional<std::int64_t> decided_at;   ///< the step that shows what prevented it
  std::vector<ProbeStep> steps;

  bool allowed() const { return !prevented_by; }
};

struct Anomaly {
  std::string name;        ///< as in "P4"
  std::string plain_name;  ///< as in "lost update"
  std::string description;
  std::vector<Probe> probes;  ///< those that reached a verdict
};

}  // namespace pgconc::results
