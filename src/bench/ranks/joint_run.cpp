#include "joint_run.hpp"

#include <fmt/core.h>

#include "merge.hpp"
#include "shares.hpp"

namespace pgconc::bench::ranks {
namespace {

using namespace std::chrono_literals;

void throw_if_stopped(RankGroup& group, int rank, const RankReply& answer, const Stop& stop) {
  if (answer.trouble != RankReply::Trouble::stopped) return;
  // A launcher signals every rank, though not at the same instant.
  if (!stop.sleep_for(200ms)) throw Interrupted();
  group.end_job(group.name_of(rank) + " was stopped by a signal");
}

}  // namespace

void expect_connected(RankGroup& group, int rank, const RankReply& answer, const Stop& stop) {
  throw_if_stopped(group, rank, answer, stop);
  if (answer.trouble == RankReply::Trouble::failed) {
    const auto mentions = [&](const char* text) {
      return answer.problem.find(text) != std::string::npos;
    };
    group.end_job(fmt::format(
        "{} cannot take part: {}{}", group.name_of(rank), answer.problem,
        mentions("password") || mentions("private key")
            ? ". Rank 0 sends no password or passphrase. Give each rank its own, in ~/.pgpass, a "
              "service file or PGPASSWORD"
            : ""));
  }
}

JointRun::JointRun(RankGroup& group, RunOrder& order, const Stop& stop)
    : group_(group), order_(order), stop_(stop), shares_(divide(order.load, group.size())) {
  order.load = own_share();
  group_.reserve(order);
}

JointRun::~JointRun() {
  try {
    if (running_) hear_all(end_deadline_);
    release();
  } catch (const std::exception&) {
    // The group remembers a loss, and reports it at the next order.
  }
}

std::vector<RankReply> JointRun::hear_all(TimePoint deadline) {
  std::vector<RankReply> answers(workers());
  for (int rank = 1; rank < workers(); ++rank) {
    answers[rank] =
        deadline == TimePoint::max() ? hear_when_done(rank) : group_.hear(rank, deadline, stop_);
  }
  return answers;
}

/// Nothing says how long a run by count may take, so the rank has to show that it is alive.
RankReply JointRun::hear_when_done(int rank) {
  for (;;) {
    // After a stop the rank gets no more time by answering.
    if (!stop_.requested()) group_.tell(rank, RollCall(), stop_);
    RankReply answer = group_.hear(rank, Clock::now() + answer_patience, stop_);
    if (!answer.is_running) return answer;
  }
}

void JointRun::release() {
  if (!std::exchange(engaged_, false)) return;
  for (int rank = 1; rank < workers(); ++rank) group_.tell(rank, Release(), stop_);
}

void JointRun::connect(std::vector<int>& backends) {
  RunOrder order = order_;
  order.endpoint.keywords = db::without_secrets(order.endpoint.keywords);
  for (int rank = 1; rank < workers(); ++rank) {
    order.load = shares_[rank];
    group_.tell(rank, order, stop_);
  }
  engaged_ = true;
  const std::vector<RankReply> answers = hear_all(
      Clock::now() + answer_patience + 1s * own_share().connections + 5 * order_.round_trip);
  for (int rank = 1; rank < workers(); ++rank) {
    expect_connected(group_, rank, answers[rank], stop_);
    backends.insert(backends.end(), answers[rank].backends.begin(), answers[rank].backends.end());
  }
}

void JointRun::start() {
  if (const plan::Limits& limits = order_.load.limits; limits.duration) {
    end_deadline_ =
        Clock::now() + limits.warmup + *limits.duration + order_.grace() + answer_patience;
  }
  for (int rank = 1; rank < group_.size(); ++rank) group_.tell(rank, Start(), stop_);
  running_ = true;
  ticks_ = observe::machine_ticks();
  group_.meet(stop_);
}

void JointRun::await_end(engine::RunResult& own) {
  group_.sign(own.measurement.run, own_share(), ticks_);
  running_ = false;
  std::vector<RankReply> answers = hear_all(end_deadline_);
  for (int rank = 1; rank < workers(); ++rank) {
    RankReply& answer = answers[rank];
    throw_if_stopped(group_, rank, answer, stop_);
    own.lost.insert(own.lost.end(), answer.lost.begin(), answer.lost.end());
    own.servers.insert(own.servers.end(), answer.servers.begin(), answer.servers.end());
    if (answer.trouble == RankReply::Trouble::none) {
      others_.push_back(std::move(answer.measurement));
    } else if (!own.failure) {
      own.failure = fmt::format("{}: {}", group_.name_of(rank), answer.problem);
    }
  }
}

void JointRun::finish(engine::RunResult& own) {
  release();
  others_.insert(others_.begin(), std::move(own.measurement));
  own.measurement = merge(others_);
  if (const plan::Load& load = order_.load;
      workers() > 1 && (load.rate || load.clients > load.connections)) {
    own.measurement.notes.emplace_back(
        "Each rank has its own share of the connections, as application servers do. A transaction "
        "can wait on one rank while another has a connection free.");
  }
  for (int idle = workers(); idle < group_.size(); ++idle) {
    const RankInfo& member = group_.members()[idle];
    own.measurement.run.ranks.push_back({idle, member.host, member.cores});
  }
}

}  // namespace pgconc::bench::ranks
