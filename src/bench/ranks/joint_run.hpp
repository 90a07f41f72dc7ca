#pragma once

#include "rank_group.hpp"

namespace pgconc::bench::ranks {

/// Rank 0's side of one run on all ranks. Its steps come in the order below, and none of them
/// while its own clock runs. However it ends, the others are left ready for the next order.
///
/// A rank that cannot connect, is stopped or is lost ends the job: see `RankGroup::end_job`.
class JointRun {
 public:
  /// `order` holds the whole load, and is completed from `options`, which in turn get this rank's
  /// seed and the barrier. Throws `RunError` if this process cannot carry its share.
  JointRun(RankGroup& group, Order order, engine::RunOptions& options, const Stop& stop);
  JointRun(const JointRun&) = delete;
  JointRun& operator=(const JointRun&) = delete;
  ~JointRun();

  const plan::Load& own_share() const { return shares_.front(); }

  /// Has the others connect, and adds their backends.
  void connect(std::vector<int>& backends);

  /// Waits for the others' runs. A failure of theirs becomes that of `own`.
  void await_end(engine::RunResult& own);

  /// Lets the others disconnect, and makes `own` the whole run.
  void finish(engine::RunResult& own);

 private:
  int workers() const { return static_cast<int>(shares_.size()); }
  std::vector<Answer> hear_all(TimePoint deadline);
  void start();
  void release();

  RankGroup& group_;
  Order order_;
  const Stop& stop_;
  std::vector<plan::Load> shares_;
  observe::Ticks ticks_;
  TimePoint end_deadline_ = TimePoint::max();
  std::vector<results::Measurement> others_;
  bool engaged_ = false;  ///< the others have an order, and no release
  bool running_ = false;  ///< they owe their measurements
};

/// Throws for a rank that was stopped or could not connect.
void expect_connected(RankGroup& group, int rank, const Answer& answer, const Stop& stop);

}  // namespace pgconc::bench::ranks
