#pragma once

#include "rank_group.hpp"

namespace pgconc::bench::ranks {

/// Rank 0's side of one run on all ranks. However it ends, the others are left ready for the next
/// order. A rank that cannot connect, is stopped or is lost ends the job: see `RankGroup::end_job`.
class JointRun final : public OtherShares {
 public:
  /// Leaves in `order` this rank's share of its load. Throws `RunError` if this process cannot
  /// carry that.
  JointRun(RankGroup& group, RunOrder& order, const Stop& stop);
  JointRun(const JointRun&) = delete;
  JointRun& operator=(const JointRun&) = delete;
  ~JointRun() override;

  void connect(std::vector<int>& backends) override;
  void start() override;
  void await_end(engine::RunResult& own) override;
  void finish(engine::RunResult& own) override;

 private:
  const plan::Load& own_share() const { return shares_.front(); }
  int workers() const { return static_cast<int>(shares_.size()); }
  std::vector<RankReply> hear_all(TimePoint deadline);
  RankReply hear_when_done(int rank);
  void release();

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

/// Throws for a rank that was stopped or could not connect.
void expect_connected(RankGroup& group, int rank, const RankReply& answer, const Stop& stop);

}  // namespace pgconc::bench::ranks
