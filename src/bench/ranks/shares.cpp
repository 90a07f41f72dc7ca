#include "shares.hpp"

namespace pgconc::bench::ranks {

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

}  // namespace pgconc::bench::ranks
