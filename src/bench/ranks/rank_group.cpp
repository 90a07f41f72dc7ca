#include "rank_group.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "pgconc/bench/environment.hpp"

namespace pgconc::bench::ranks {
namespace {

/// Long enough for a rank to cancel its statements. Open MPI's launcher kills a second after it
/// signals, and the reports are still to be written.
constexpr Duration stop_patience = std::chrono::milliseconds(600);

RankInfo describe_self() {
  const results::Environment environment = describe_environment();
  return {environment.version, environment.host, environment.cores, sysconf(_SC_NPROCESSORS_ONLN)};
}

}  // namespace

RankGroup::RankGroup(std::unique_ptr<RankTransport> transport)
    : channel_(std::move(transport)), members_{describe_self()} {
  if (rank() != 0) {
    channel_.send(0, encode(members_.front()));
    return;
  }
  const TimePoint deadline = Clock::now() + answer_patience;
  for (int other = 1; other < size(); ++other) {
    members_.push_back(decode<RankInfo>(channel_.receive(other, [&] {
      if (Clock::now() > deadline) throw RunError(fmt::format("rank {} does not answer", other));
    })));
  }
}

std::string RankGroup::name_of(int rank) const {
  return fmt::format("rank {} on {}", rank, members_[rank].host);
}

template <typename Exchange>
auto RankGroup::with(const std::string& who, TimePoint deadline, const Stop& stop,
                     const Exchange& exchange) {
  if (loss_.empty()) {
    try {
      return exchange([&] {
        const TimePoint now = Clock::now();
        if (stop.requested()) deadline = std::min(deadline, now + stop_patience);
        if (now > deadline)
          throw RunError(stop.requested() ? "its run went on when rank 0's was cut short"
                                          : "it does not answer");
      });
    } catch (const std::runtime_error& error) {
      loss_ = fmt::format("{} is lost: {}", who, error.what());
    }
  }
  stop.throw_if_requested();
  end_job(loss_);
}

void RankGroup::end_job(const std::string& reason) {
  ending_ = reason;
  throw RunError(reason);
}

void RankGroup::throw_if_stopped(int rank, const RankReply& answer, const Stop& stop) {
  if (answer.trouble != RankReply::Trouble::stopped) return;
  // A launcher signals every rank, though not at the same instant.
  if (!stop.sleep_for(std::chrono::milliseconds(200))) throw Interrupted();
  end_job(name_of(rank) + " was stopped by a signal");
}

void RankGroup::expect_connected(int rank, const RankReply& answer, const Stop& stop) {
  throw_if_stopped(rank, answer, stop);
  if (answer.trouble != RankReply::Trouble::failed) return;
  end_job(fmt::format(
      "{} cannot take part: {}{}", name_of(rank), answer.problem,
      has_text(answer.problem, "password") || has_text(answer.problem, "private key")
          ? ". Rank 0 sends no password or passphrase. Give each rank its own, in ~/.pgpass, a "
            "service file or PGPASSWORD"
          : ""));
}

void RankGroup::tell(int rank, const RankCommand& command, const Stop& stop) {
  with(name_of(rank), Clock::now() + answer_patience, stop,
       [&](const Channel::Watch& watch) { channel_.send(rank, encode(command), watch); });
}

RankReply RankGroup::hear(int rank, TimePoint deadline, const Stop& stop) {
  return with(name_of(rank), deadline, stop, [&](const Channel::Watch& watch) {
    return decode<RankReply>(channel_.receive(rank, watch));
  });
}

void RankGroup::meet(const Stop& stop) {
  with("a rank", Clock::now() + answer_patience, stop,
       [&](const Channel::Watch& watch) { channel_.barrier(watch); });
}

void RankGroup::reserve(const RunOrder& order) {
  const plan::Load& share = order.load;
  // Proving threads means starting them, which once is enough.
  const bool proven =
      share.threads <= proven_threads_ && share.scheduler == plan::SchedulerKind::threads;
  engine::reserve_resources(proven ? 0 : share.threads, share.connections,
                            order.round_trip > Duration::zero() ? share.connections : 0);
  proven_threads_ = std::max(proven_threads_, share.threads);
}

void RankGroup::sign(results::Run& run, const plan::Load& share,
                     const observe::Ticks& ticks) const {
  const observe::Ticks now = observe::machine_ticks();
  const RankInfo& self = members_.front();
  run.ranks = {{rank(), self.host, self.cores, share.threads, share.clients, share.connections,
                run.committed, run.client_cpu_us, now.all - ticks.all, now.idle - ticks.idle}};
}

void RankGroup::leave(int status) {
  if (std::exchange(left_, true)) return;
  const Stop never;
  try {
    for (int other = 1; rank() == 0 && other < size(); ++other) tell(other, Dismissal(), never);
  } catch (const RunError&) {
    // `loss_` says so.
  }
  // Another rank fails only if it is out of step, and would then wait for the rest in vain.
  if (loss_.empty() && (rank() == 0 || status == 0)) {
    channel_.finish();
  } else {
    channel_.abort(status == 0 ? 1 : status);
  }
}

}  // namespace pgconc::bench::ranks
