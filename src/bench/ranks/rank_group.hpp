#pragma once

#include "channel.hpp"
#include "messages.hpp"
#include "pgconc/observe/machine.hpp"

namespace pgconc::bench::ranks {

/// One rank's standing in the job, from its greeting to its end.
class RankGroup {
 public:
  /// The others tell rank 0 who they are. Throws `RunError`.
  explicit RankGroup(std::unique_ptr<RankTransport> transport);

  Channel& channel() { return channel_; }
  int rank() const { return channel_.rank(); }
  int size() const { return channel_.size(); }

  /// Rank 0 knows all of them, in order; another knows only itself.
  const std::vector<RankInfo>& members() const { return members_; }
  /// "rank 2 on load-3"
  std::string name_of(int rank) const;

  /// Rank 0's side of an exchange. A rank is lost if it is silent beyond `deadline`, or for long
  /// after a stop. These then end the job or throw `Interrupted`, as do all later calls.
  void tell(int rank, const RankCommand& command, const Stop& stop);
  RankReply hear(int rank, TimePoint deadline, const Stop& stop);
  void meet(const Stop& stop);

  /// These end the job for a rank that was stopped, and the second also for one that failed.
  void throw_if_stopped(int rank, const RankReply& answer, const Stop& stop);
  void expect_connected(int rank, const RankReply& answer, const Stop& stop);

  /// Throws `RunError`, after which no run is to be tried.
  [[noreturn]] void end_job(const std::string& reason);
  /// Why no run is to be tried; empty while one may be.
  const std::string& ending() const { return loss_.empty() ? ending_ : loss_; }

  /// Throws `RunError` unless this process can have the threads and files for its share.
  void reserve(const RunOrder& order);

  /// Adds to `run` this rank's account of its share, which began at `ticks`.
  void sign(results::Run& run, const plan::Load& share, const observe::Ticks& ticks) const;

  /// Only the first call counts.
  void leave(int status);

 private:
  template <typename Exchange>
  auto with(const std::string& who, TimePoint deadline, const Stop& stop, const Exchange& exchange);

  Channel channel_;
  std::vector<RankInfo> members_;
  std::string loss_;
  std::string ending_;
  std::int64_t proven_threads_ = 0;
  bool left_ = false;
};

/// How long a rank may take over a step that involves no work.
inline constexpr Duration answer_patience = std::chrono::seconds(60);

/// Rank 0's side of one run on all ranks. It leaves in `order` this rank's share of the load, and
/// throws `RunError` if this process cannot carry that. However it ends, the others are left ready
/// for the next order. A rank that cannot connect, is stopped or is lost ends the job.
std::unique_ptr<OtherShares> run_jointly(RankGroup& group, RunOrder& order, const Stop& stop);

/// The life of every rank but 0, until it is dismissed. A failure of its work goes to rank 0 as an
/// answer; only one of the channel is thrown.
void follow(RankGroup& group, const Stop& stop);

}  // namespace pgconc::bench::ranks
