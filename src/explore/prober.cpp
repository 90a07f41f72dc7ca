#include "pgconc/explore/prober.hpp"

#include <fmt/core.h>

#include <list>

#include "pgconc/plan/conditions.hpp"
#include "server/stepper.hpp"

namespace pgconc::explore {
namespace {

using workloads::probe_connections;
using workloads::Scenario;

/// For one statement. It only turns a hang into an error: no verdict depends on time.
constexpr Duration patience = std::chrono::seconds(10);

std::size_t connection_named(const std::string& name) {
  const auto* const found =
      std::find(std::begin(probe_connections), std::end(probe_connections), name);
  if (found == std::end(probe_connections))
    throw std::logic_error("a scenario names the unknown connection " + name);
  return found - std::begin(probe_connections);
}

/// A step as it went, with what the verdict needs besides.
struct Played : results::ProbeStep {
  std::optional<std::string> otherwise;
  bool out_of_turn = false;  ///< it went ahead of a step whose connection was blocked
};

std::optional<std::string> values_of(const db::Rows& result) {
  if (result.columns.empty()) return std::nullopt;
  Strings values;
  for (const db::Rows::Row& row : result.rows) {
    for (const auto& value : row) values.push_back(value.value_or("NULL"));
  }
  return join(values, ", ");
}

/// The anomaly happened if nothing was aborted and every telling step returned its anomalous value.
/// Otherwise the first departure from that history names the cause. A later abort is beside the
/// point, and so is a wait that left the order of the other steps as it was.
results::Probe judge(const std::string& isolation, const std::vector<Played>& steps) {
  results::Probe probe{isolation, {}, {}, {steps.begin(), steps.end()}};
  bool reordered = false;
  for (std::size_t i = 0; i < steps.size() && probe.allowed(); ++i) {
    const Played& step = steps[i];
    reordered = reordered || step.out_of_turn;
    if (step.error) {
      probe.prevented_by = "abort";
    } else if (!step.anomalous || step.returned == step.anomalous) {
      continue;
    } else if (step.returned == step.otherwise) {
      probe.prevented_by = reordered || step.blocked_by ? "blocking" : "snapshot";
    } else {
      throw RunError(fmt::format("'{}' returned '{}', which the scenario cannot explain", step.sql,
                                 step.returned.value_or("")));
    }
    probe.decided_at = i + 1;
  }
  return probe;
}

}  // namespace

class Prober::State {
 public:
  State(const db::Target& target, db::Session& observer, const std::string& schema,
        const Stop& stop)
      : observer_(observer),
        // Unlike a query, SET takes no snapshot. A role's own lock_timeout would cut a wait short.
        settings_(fmt::format("SET LOCAL search_path = {}; SET LOCAL lock_timeout = 0; "
                              "SET LOCAL statement_timeout = {};",
                              db::quote_name(schema), to_milliseconds(2 * patience))),
        stepper_(target, observer, std::size(probe_connections), patience, stop) {}

  /// Sends each step once the one before has ended or is blocked. Those of a blocked connection
  /// wait their turn, and those of an aborted one are dropped.
  results::Probe probe(const Scenario& scenario, const std::string& isolation) {
    reset();
    script_ = {scenario.steps.begin(), scenario.steps.end()};
    while (!script_.empty()) {
      const auto next = std::find_if(script_.begin(), script_.end(), [&](const auto& step) {
        return !stepper_.is_busy(connection_named(step.connection));
      });
      if (next == script_.end()) throw std::logic_error("a scenario leaves a transaction open");
      const std::size_t sender = connection_named(next->connection);
      if (latest_steps_.count(sender) == 0) {
        const std::string begin = "BEGIN ISOLATION LEVEL " + plan::isolation_words(isolation);
        stepper_.run(sender, begin + "; " + settings_);
        played_.push_back({{next->connection, begin}});
      }
      latest_steps_[sender] = played_.size();
      played_.push_back({{next->connection, next->sql, next->anomalous},
                         next->otherwise,
                         next != script_.begin()});
      stepper_.send(sender, next->sql);
      script_.erase(next);
      stepper_.settle(Deadlocks::left_to_server);
      for (const auto& [connection, step] : latest_steps_) follow(connection, played_[step]);
    }
    return judge(isolation, played_);
  }

 private:
  void reset() {
    played_.clear();
    latest_steps_.clear();
    db::Transaction transaction(observer_, "ISOLATION LEVEL READ COMMITTED");
    observer_.query(settings_ + workloads::scenario_reset());
    transaction.commit();
  }

  void follow(std::size_t connection, Played& step) {
    if (const std::optional<std::size_t> holder = stepper_.blocker_of(connection))
      step.blocked_by = probe_connections[*holder];
    if (!stepper_.has_answer(connection)) return;
    const Answer answer = stepper_.take(connection);
    if (answer.cycle.size() > 1) step.blocked_by = probe_connections[answer.cycle[1]];
    if (step.blocked_by) step.resumed_after = played_.size();
    if (!answer.failed()) {
      step.returned = values_of(answer.rows());
      return;
    }
    // Any other error says nothing of isolation.
    if (!sqlstate::is_conflict(answer.sqlstate))
      throw RunError(fmt::format("'{}' failed: {}", step.sql, answer.message));
    step.sqlstate = answer.sqlstate;
    step.error = answer.message;
    if (stepper_.in_transaction(connection)) stepper_.run(connection, "ROLLBACK");
    script_.remove_if([&](const auto& later) { return later.connection == step.connection; });
  }

  db::Session& observer_;
  std::string settings_;
  Stepper stepper_;
  std::list<Scenario::Step> script_;  ///< what has yet to be sent
  std::vector<Played> played_;
  std::map<std::size_t, std::size_t> latest_steps_;  ///< by connection
};

Prober::Prober(const db::Target& target, db::Session& observer, const std::string& schema,
               const Stop& stop)
    : state_(std::make_unique<State>(target, observer, schema, stop)) {}

Prober::~Prober() = default;

results::Probe Prober::probe(const Scenario& scenario, const std::string& isolation) {
  return state_->probe(scenario, isolation);
}

}  // namespace pgconc::explore
