#pragma once

#include "pgconc/engine/trail.hpp"
#include "pgconc/observe/observe.hpp"

namespace pgconc::bench {

/// Names the script and line of the backends of a run, for `observe::ObservedRun::identify`.
class Parties {
 public:
  /// `backends` are all the load's, other ranks' too. The rest must outlast its use.
  Parties(const std::vector<engine::WorkloadStatement>& statements, const engine::Trails& trails,
          std::vector<int> backends)
      : statements_(statements), trails_(trails), backends_(std::move(backends)) {}

  std::optional<results::Party> operator()(const observe::Sighting& sighting) const;

 private:
  const std::vector<engine::WorkloadStatement>& statements_;
  const engine::Trails& trails_;
  std::vector<int> backends_;
};

/// Whether the server's text of a query is that of the statement, whose values may be pasted in.
bool is_text_of(const engine::WorkloadStatement& statement, std::string_view query);

}  // namespace pgconc::bench
