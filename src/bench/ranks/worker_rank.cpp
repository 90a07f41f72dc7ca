#include "worker_rank.hpp"

#include <cstdlib>

#include "../run/delayed_network.hpp"

namespace pgconc::bench::ranks {
namespace {

/// These two unwind a share, and are no failure of its work.
struct CalledOff {};
struct ChannelFailure {
  std::string message;
};

db::Target target_of(const db::Target::Keywords& keywords) {
  db::Target target;
  for (const auto& [keyword, value] : keywords) target.set(keyword, value);
  return target;
}

std::set<std::string> names_of(const workloads::Variables& variables) {
  std::set<std::string> names;
  for (const auto& entry : variables) names.insert(entry.first);
  return names;
}

class WorkerRank {
 public:
  WorkerRank(RankGroup& group, const Stop& stop) : group_(group), stop_(stop) {}

  void serve() {
    for (Command command = next(); !std::holds_alternative<Dismissal>(command); command = next()) {
      if (std::holds_alternative<Start>(command)) {
        group_.channel().barrier();
      } else if (!std::holds_alternative<Release>(command)) {
        attempt(command);
      }
    }
  }

 private:
  Command next() { return decode<Command>(group_.channel().receive(0)); }
  void answer(Answer answer) { group_.channel().send(0, encode(std::move(answer))); }

  template <typename Exchange>
  static void talk(const Exchange& exchange) {
    try {
      exchange();
    } catch (const std::exception& error) {
      throw ChannelFailure{error.what()};
    }
  }

  /// Wherever the work throws, rank 0 is owed exactly one answer.
  void attempt(const Command& command) {
    try {
      std::holds_alternative<Visit>(command) ? visit(std::get<Visit>(command))
                                             : run_share(std::get<Order>(command));
    } catch (const CalledOff&) {
      return;
    } catch (const ChannelFailure& failure) {
      throw RunError(failure.message);
    } catch (const std::exception& error) {
      answer(
          {stop_.requested() ? Answer::Trouble::stopped : Answer::Trouble::failed, error.what()});
    }
  }

  void visit(const Visit& visit) {
    db::forget_environment();
    for (const auto& [name, value] : visit.environment) setenv(name.c_str(), value.c_str(), 1);
    db::Session(target_of(visit.keywords), &stop_).query("SELECT");
    talk([&] { answer({}); });
  }

  const db::Route& route_to(const db::Target::Keywords& keywords) {
    if (routes_.count(keywords) == 0) {
      const db::Target target = target_of(keywords);
      routes_.emplace(keywords, db::Route(target, db::Session(target, &stop_)));
    }
    return routes_.at(keywords);
  }

  void run_share(const Order& order) {
    const bool relayed = order.round_trip > Duration::zero();
    group_.reserve(order.load, relayed);
    const workloads::Task task(order.task, names_of(order.variables));
    engine::Endpoint endpoint = order.endpoint;
    std::optional<DelayedNetwork> network;
    if (relayed) {
      network.emplace(route_to(endpoint.keywords), order.round_trip, stop_);
      endpoint.keywords = network->target().keywords();
    }
    const auto workload = workloads::make_workload(task, order.variables, order.load, order.seed);
    engine::TimedRun timed(*workload, order.load, endpoint, stop_);
    engine::RunOptions options;
    options.seed = order.engine_seed;
    options.per_statement = order.per_statement;
    options.grace = order.grace;
    if (network) {
      options.other_cpu_time = [&] { return network->cpu_time(); };
      network->slow_down(order.load.connections);
    }
    observe::Ticks ticks;
    options.on_ready = [&, backends = timed.backend_pids()] {
      talk([&] {
        answer({Answer::Trouble::none, "", backends});
        if (!std::holds_alternative<Start>(next())) throw CalledOff();
        ticks = observe::machine_ticks();
        group_.channel().barrier();
      });
    };
    engine::RunResult result = timed.run(options);
    group_.sign(result.measurement.run, order.load, ticks);
    if (network) network->finish(result.measurement.run);
    stop_.throw_if_requested();
    talk([&] {
      if (result.failure)
        return answer({Answer::Trouble::failed, *result.failure, {}, {}, result.lost});
      answer({Answer::Trouble::none,
              "",
              {},
              std::move(result.measurement),
              result.lost,
              result.servers});
      next();  // the release
    });
  }

  RankGroup& group_;
  const Stop& stop_;
  std::map<db::Target::Keywords, db::Route> routes_;
};

}  // namespace

void follow(RankGroup& group, const Stop& stop) {
  WorkerRank(group, stop).serve();
}

}  // namespace pgconc::bench::ranks
