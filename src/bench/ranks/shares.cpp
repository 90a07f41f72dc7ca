#include "shares.hpp"
#include <algorithm>

namespace pgconc::bench::ranks {
namespace {

using results::Measurement;

/// Outages that overlap are one. A rank that has several within it counts with its largest, since
/// they may be of the same connections.
std::vector<results::Outage> joint_outages(const std::vector<Measurement>& shares) {
  std::vector<std::pair<results::Outage, std::size_t>> all;
  for (std::size_t rank = 0; rank < shares.size(); ++rank) {
    for (const results::Outage& outage : shares[rank].run.outages) all.emplace_back(outage, rank);
  }
  sort_by(all, [](const auto& each) { return each.first.start_ms; });
  std::vector<results::Outage> joint;
  std::vector<std::int64_t> lost;
  for (const auto& [outage, rank] : all) {
    if (joint.empty() || outage.start_ms > joint.back().start_ms + joint.back().length_ms) {
      joint.push_back({outage.start_ms, 0, 0, outage.cause});
      lost.assign(shares.size(), 0);
    }
    results::Outage& last = joint.back();
    last.length_ms = std::max(last.length_ms, outage.start_ms - last.start_ms + outage.length_ms);
    last.connections += std::max<std::int64_t>(0, outage.connections - lost[rank]);
    lost[rank] = std::max(lost[rank], outage.connections);
  }
  return joint;
}

}  // namespace

std::vector<plan::Load> divide(const plan::Load& total, std::int64_t ranks) {
  const std::int64_t units = std::min(total.clients, total.connections);
  const std::int64_t count = std::min({ranks, units, total.threads});
  // What the ranks before `rank` have, of an amount that is dealt out evenly.
  const auto before = [&](std::int64_t amount, std::int64_t rank) {
    return amount / count * rank + std::min(amount % count, rank);
  };
  std::vector<plan::Load> shares(count, total);
  for (std::int64_t rank = 0; rank < count; ++rank) {
    const std::int64_t from = before(units, rank);
    const std::int64_t to = before(units, rank + 1);
    const auto part_of = [&](std::int64_t all) { return all * to / units - all * from / units; };
    plan::Load& share = shares[rank];
    share.first_client = total.clients * from / units;
    share.clients = part_of(total.clients);
    share.connections = part_of(total.connections);
    share.threads = total.scheduler == plan::SchedulerKind::threads
                        ? share.clients
                        : before(total.threads, rank + 1) - before(total.threads, rank);
    share.share = {rank, count, units, total.clients};
  }
  return shares;
}

Measurement merge(const std::vector<Measurement>& shares) {
  Measurement total = shares.front();
  int nth = 1;
  for (auto share = shares.begin() + 1; share != shares.end(); ++share)
    results::merge(total, *share, ++nth);
  total.conclude(from_seconds(total.run.elapsed_ms / 1000));
  total.run.outages = joint_outages(shares);
  return total;
}

}  // namespace pgconc::bench::ranks
