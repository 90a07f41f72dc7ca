

#include "rank_group.hpp"
namespace pgconc::bench::ranks {
namespace {

/// These two unwind a share, and are no failure of its work.
struct CalledOff {};
struct ChannelFailure {
  std::string message;
};

class WorkerRank {
 public:
  WorkerRank(RankGroup& group, const Stop& stop) : group_(group), stop_(stop) {}

  void serve() {
    for (RankCommand command = next(); !std::holds_alternative<Dismissal>(command);
         command = next()) {
      if (std::holds_alternative<Start>(command)) {
        group_.channel().barrier();
      } else if (!std::holds_alternative<Release>(command)) {
        attempt(command);
      }
    }
  }

 private:
  RankCommand next() {
    for (;;) {
      auto command = decode<RankCommand>(group_.channel().receive(0));
      // One that came too late has had the run's result for its answer.
      if (!std::holds_alternative<RollCall>(command)) return command;
    }
  }

  /// Nothing else comes during a run.
  void answer_roll_call() {
    if (!group_.channel().has_message(0)) return;
    group_.channel().receive(0);
    RankReply running;
    running.is_running = true;
    answer(running);
  }

  void answer(RankReply answer) { group_.channel().send(0, encode(std::move(answer))); }

  template <typename Exchange>
  static void talk(const Exchange& exchange) {
    try {
      exchange();
    } catch (const std::exception& error) {
      throw ChannelFailure{error.what()};
    }
  }

  /// Wherever the work throws, rank 0 is owed exactly one answer.
  void attempt(const RankCommand& command) {
    try {
      std::holds_alternative<Visit>(command) ? visit(std::get<Visit>(command))
                                             : run_share(std::get<RunOrder>(command));
    } catch (const CalledOff&) {
      return;
    } catch (const ChannelFailure& failure) {
      throw RunError(failure.message);
    } catch (const std::exception& error) {
      answer({stop_.requested() ? RankReply::Trouble::stopped : RankReply::Trouble::failed,
              error.what()});
    }
  }

  void visit(const Visit& visit) {
    db::adopt_environment(visit.environment);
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

  void run_share(const RunOrder& order) {
    group_.reserve(order);
    std::set<std::string> names;
    for (const auto& entry : order.variables) names.insert(entry.first);
    const workloads::Task task(order.task, names);
    LoadShare share(
        task, order, [&]() -> const db::Route& { return route_to(order.endpoint.keywords); },
        stop_);
    engine::RunOptions hooks;
    observe::Ticks ticks;
    hooks.on_ready = [&, backends = share.backends()] {
      talk([&] {
        answer({RankReply::Trouble::none, "", backends});
        if (!std::holds_alternative<Start>(next())) throw CalledOff();
        ticks = observe::machine_ticks();
        group_.channel().barrier();
      });
    };
    if (!order.load.limits.duration) {
      hooks.on_progress = [&](const results::LiveFigures&) { talk([&] { answer_roll_call(); }); };
    }
    engine::RunResult result = share.run(hooks);
    group_.sign(result.measurement.run, order.load, ticks);
    stop_.throw_if_requested();
    talk([&] {
      if (result.failure)
        return answer({RankReply::Trouble::failed, *result.failure, {}, {}, result.lost});
      answer({RankReply::Trouble::none,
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
