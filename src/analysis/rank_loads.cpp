#include "pgconc/analysis/rank_loads.hpp"

namespace pgconc::analysis {
namespace {

constexpr double tick_ms = 10;
constexpr std::int64_t fewest_ticks = 100;

}  // namespace

std::vector<RankLoad> rank_loads(const Cell& cell) {
  std::vector<RankLoad> loads;
  for (const results::Run& run : cell.runs) {
    for (std::size_t i = 0; i < run.ranks.size(); ++i) {
      results::Rank rank = run.ranks[i];
      if (rank.rank == 0) rank.client_cpu_us -= run.observed.sampling.cpu_us;
      if (i == loads.size()) {
        loads.push_back({rank});
        continue;
      }
      loads[i].total.committed += rank.committed;
      loads[i].total.client_cpu_us += rank.client_cpu_us;
      loads[i].total.machine_ticks += rank.machine_ticks;
      loads[i].total.machine_idle_ticks += rank.machine_idle_ticks;
    }
  }
  std::map<std::string, double> used_ms;
  for (const RankLoad& one : loads) used_ms[one.total.host] += one.total.client_cpu_us / 1000;
  const double elapsed_ms = total_elapsed_ms(cell);
  // Ticks also cover the warm-up, and CPU time does not.
  const double ticked_ms = elapsed_ms + cell.warmup_ms * static_cast<double>(cell.runs.size());
  for (RankLoad& one : loads) {
    const results::Rank& rank = one.total;
    const auto cores = static_cast<double>(std::min(rank.threads, rank.cores));
    if (cores * elapsed_ms <= 0) continue;
    one.load = std::max(0.0, rank.client_cpu_us / 1000 / (cores * elapsed_ms));
    if (rank.machine_ticks < fewest_ticks) continue;
    const double machine_cores = static_cast<double>(rank.machine_ticks) * tick_ms / ticked_ms;
    one.host_load = std::min(1.0, used_ms[rank.host] / (machine_cores * elapsed_ms));
  }
  return loads;
}

std::optional<RankLoad> busiest_rank(const Cell& cell) {
  std::optional<RankLoad> busiest;
  for (const RankLoad& one : rank_loads(cell)) {
    if (!busiest || one.heaviest() > busiest->heaviest()) busiest = one;
  }
  return busiest;
}

}  // namespace pgconc::analysis
