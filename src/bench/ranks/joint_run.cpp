#include <fmt/core.h>

#include <utility>

#include "rank_group.hpp"
#include "shares.hpp"

namespace pgconc::bench::ranks {
namespace {

using namespace std::chrono_literals;

class JointRun final : public OtherShares {
 public:
  JointRun(RankGroup& group, RunOrder& order, const Stop& stop)
      : group_(group), order_(order), stop_(stop), shares_(divide(order.load, group.size())) {
    order.load = own_share();
    group_.reserve(order);
  }

  ~JointRun() override {
    try {
      if (running_) hear_all(end_deadline_);
      release();
    } catch (const std::exception&) {
      // The group remembers a loss, and reports it at the next order.
    }
  }

  void connect(std::vector<int>& backends) override {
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
      group_.expect_connected(rank, answers[rank], stop_);
      backends.insert(backends.end(), answers[rank].backends.begin(), answers[rank].backends.end());
    }
  }

  void start() override {
    if (const plan::Limits& limits = order_.load.limits; limits.duration) {
      end_deadline_ =
          Clock::now() + limits.warmup + *limits.duration + order_.grace() + answer_patience;
    }
    for (int rank = 1; rank < group_.size(); ++rank) group_.tell(rank, Start(), stop_);
    running_ = true;
    ticks_ = observe::machine_ticks();
    group_.meet(stop_);
  }

  void await_end(engine::RunResult& own) override {
    group_.sign(own.measurement.run, own_share(), ticks_);
    running_ = false;
    std::vector<RankReply> answers = hear_all(end_deadline_);
    for (int rank = 1; rank < workers(); ++rank) {
      RankReply& answer = answers[rank];
      group_.throw_if_stopped(rank, answer, stop_);
      own.lost.insert(own.lost.end(), answer.lost.begin(), answer.lost.end());
      own.servers.insert(own.servers.end(), answer.servers.begin(), answer.servers.end());
      if (answer.trouble == RankReply::Trouble::none) {
        others_.push_back(std::move(answer.measurement));
      } else if (!own.failure) {
        own.failure = fmt::format("{}: {}", group_.name_of(rank), answer.problem);
      }
    }
  }

  void finish(engine::RunResult& own) override {
    release();
    others_.insert(others_.begin(), std::move(own.measurement));
    own.measurement = merge(others_);
    if (const plan::Load& load = order_.load;
        workers() > 1 && (load.rate || load.clients > load.connections)) {
      own.measurement.notes.emplace_back(
          "Each rank has its own share of the connections, as application servers do. A "
          "transaction "
          "can wait on one rank while another has a connection free.");
    }
    for (int idle = workers(); idle < group_.size(); ++idle) {
      const RankInfo& member = group_.members()[idle];
      own.measurement.run.ranks.push_back({idle, member.host, member.cores});
    }
  }

 private:
  const plan::Load& own_share() const { return shares_.front(); }
  int workers() const { return static_cast<int>(shares_.size()); }

  std::vector<RankReply> hear_all(TimePoint deadline) {
    std::vector<RankReply> answers(workers());
    for (int rank = 1; rank < workers(); ++rank) {
      answers[rank] =
          deadline == TimePoint::max() ? hear_when_done(rank) : group_.hear(rank, deadline, stop_);
    }
    return answers;
  }

  /// Nothing says how long a run by count may take, so the rank has to show that it is alive.
  RankReply hear_when_done(int rank) {
    for (;;) {
      // After a stop the rank gets no more time by answering.
      if (!stop_.requested()) group_.tell(rank, RollCall(), stop_);
      RankReply answer = group_.hear(rank, Clock::now() + answer_patience, stop_);
      if (!answer.is_running) return answer;
    }
  }

  void release() {
    if (!std::exchange(engaged_, false)) return;
    for (int rank = 1; rank < workers(); ++rank) group_.tell(rank, Release(), stop_);
  }

  RankGroup& group_;
  RunOrder order_;
  const Stop& stop_;
  std::vector<plan::Load> shares_;
  observe::Ticks ticks_;
  TimePoint end_deadline_ = TimePoint::max();
  std::vector<results::Measurement> others_;
  bool engaged_ = false;  ///< the others have an order, and no release
  bool running_ = false;  ///< they owe their measurements
};

}  // namespace

std::unique_ptr<OtherShares> run_jointly(RankGroup& group, RunOrder& order, const Stop& stop) {
  return std::make_unique<JointRun>(group, order, stop);
}

}  // namespace pgconc::bench::ranks
