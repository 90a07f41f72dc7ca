#include <fmt/core.h>

#include <future>
#include <list>

#include "pgconc/base/units.hpp"
#include "pgconc/plan/conditions.hpp"
#include "pgconc/workloads/anomalies.hpp"
#include "sql_files.hpp"

namespace pgconc::workloads {
namespace {

/// For one statement. It only turns a hang into an error: no verdict depends on time.
constexpr Duration patience = std::chrono::seconds(10);
constexpr Duration poll_interval = std::chrono::milliseconds(2);

/// A serialization failure and a deadlock. Any other error says nothing of isolation.
constexpr std::string_view conflicts[] = {"40001", "40P01"};

/// A connection whose statements run on another thread, since they may block.
struct Actor {
  Actor(std::string_view called, const db::Target& target, const Stop& stop)
      : name(called),
        session(target, &stop),
        pid(session.query("SELECT pg_backend_pid()").integer()) {}

  ~Actor() {
    // A cancel that overtakes its statement is ignored, so one may not be enough.
    while (busy() && !has_answer()) session.cancel();
  }

  bool busy() const { return answer.valid(); }
  bool has_answer() const { return answer.wait_for(poll_interval) == std::future_status::ready; }

  std::string name;
  db::Session session;
  std::int64_t pid;
  std::future<db::Rows> answer;
  std::size_t step = 0;  ///< that `answer` belongs to
  bool begun = false;
};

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
                              db::quote_name(schema), to_milliseconds(2 * patience))) {
    for (const std::string_view name : probe_connections) actors_.emplace_back(name, target, stop);
  }

  /// Sends each step once the one before has ended or is blocked. Those of a blocked connection
  /// wait their turn, and those of an aborted one are dropped.
  results::Probe probe(const Scenario& scenario, const std::string& isolation) {
    reset();
    script_ = {scenario.steps.begin(), scenario.steps.end()};
    while (!script_.empty()) {
      const auto next = std::find_if(script_.begin(), script_.end(), [&](const auto& step) {
        return !actor(step.connection).busy();
      });
      if (next == script_.end()) throw std::logic_error("a scenario leaves a transaction open");
      Actor& sender = actor(next->connection);
      if (!std::exchange(sender.begun, true)) {
        const std::string begin = "BEGIN ISOLATION LEVEL " + plan::isolation_words(isolation);
        sender.session.query(begin + "; " + settings_);
        played_.push_back({{sender.name, begin}});
      }
      played_.push_back(
          {{sender.name, next->sql, next->anomalous}, next->otherwise, next != script_.begin()});
      sender.step = played_.size() - 1;
      sender.answer = std::async(std::launch::async,
                                 [&sender, sql = next->sql] { return sender.session.query(sql); });
      script_.erase(next);
      settle();
    }
    return judge(isolation, played_);
  }

 private:
  void reset() {
    played_.clear();
    for (Actor& each : actors_) each.begun = false;
    db::Transaction transaction(observer_, "ISOLATION LEVEL READ COMMITTED");
    observer_.query(settings_ + std::string(sql_files().at("anomalies/reset.sql")));
    transaction.commit();
  }

  Actor& actor(const std::string& name) {
    for (Actor& each : actors_) {
      if (each.name == name) return each;
    }
    throw std::logic_error("a scenario names the unknown connection " + name);
  }

  /// Returns once every statement has ended, or waits for something that only a later step can
  /// release. Connections that only block each other are left to the server's deadlock detector.
  void settle() {
    const TimePoint deadline = Clock::now() + patience;
    for (;;) {
      const Actor* waiting = nullptr;
      bool moving = false;  // one that ends may free another, so all are then asked again
      bool needs_next_step = false;
      for (Actor& each : actors_) {
        if (!each.busy()) continue;
        if (each.has_answer()) {
          collect(each);
          moving = true;
          continue;
        }
        waiting = &each;
        const Actor* const holder = blocker_of(each);
        moving = moving || holder == nullptr;
        if (holder == nullptr) continue;
        played_[each.step].blocked_by = holder->name;
        needs_next_step = needs_next_step || !holder->busy();
      }
      if (waiting == nullptr || (needs_next_step && !moving)) return;
      if (Clock::now() < deadline) continue;
      throw RunError(fmt::format("'{}' did not end within {}", played_[waiting->step].sql,
                                 format_duration(patience)));
    }
  }

  /// Null unless it is one of the scenario's own: a stranger's lock says nothing of isolation.
  const Actor* blocker_of(const Actor& waiter) {
    const db::Rows holders =
        observer_.query(fmt::format("SELECT unnest(pg_blocking_pids({}))", waiter.pid));
    for (std::size_t i = 0; i < holders.rows.size(); ++i) {
      for (const Actor& holder : actors_) {
        if (holder.pid == holders.integer(i)) return &holder;
      }
    }
    return nullptr;
  }

  void collect(Actor& sender) {
    Played& step = played_[sender.step];
    if (step.blocked_by) step.resumed_after = played_.size();
    try {
      step.returned = values_of(sender.answer.get());
    } catch (const db::SqlError& error) {
      if (!contains(conflicts, error.sqlstate())) {
        throw RunError(fmt::format("'{}' failed: {}", step.sql, error.what()));
      }
      step.sqlstate = error.sqlstate();
      step.error = error.what();
      // A COMMIT that fails has ended its transaction.
      if (step.sql != "COMMIT") sender.session.query("ROLLBACK");
      script_.remove_if([&](const auto& later) { return later.connection == sender.name; });
    }
  }

  db::Session& observer_;
  std::string settings_;
  std::list<Actor> actors_;
  std::list<Scenario::Step> script_;  ///< what has yet to be sent
  std::vector<Played> played_;
};

Prober::Prober(const db::Target& target, db::Session& observer, const std::string& schema,
               const Stop& stop)
    : state_(std::make_unique<State>(target, observer, schema, stop)) {}

Prober::~Prober() = default;

results::Probe Prober::probe(const Scenario& scenario, const std::string& isolation) {
  return state_->probe(scenario, isolation);
}

}  // namespace pgconc::workloads
