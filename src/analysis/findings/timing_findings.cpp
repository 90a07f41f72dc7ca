// Findings on how the timings behaved, within a run and between runs.

#include <fmt/core.h>

#include <cmath>

#include "evidence.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/analysis/rank_loads.hpp"

namespace pgconc::analysis {
namespace {

using results::Run;
using results::SeriesPoint;

/// A spike is a stretch of intervals whose p99 is several times the run's usual one.
struct Spikes {
  std::int64_t all = 0;
  std::int64_t at_checkpoints = 0;
  std::int64_t intervals = 0;
  std::int64_t intervals_at_checkpoints = 0;
  double highest_ms = 0;  ///< of those at checkpoints
  double usual_ms = 0;    ///< in the run that had it
};

/// A checkpoint is noticed up to five polls late, and full-page writes follow it for a while.
bool is_at_checkpoint(const Run& run, const SeriesPoint& point) {
  const std::int64_t polls = std::max<std::int64_t>(run.observed.sampling.polls, 1);
  const double lateness_ms = 5 * run.elapsed_ms / static_cast<double>(polls);
  const auto& times = run.timeline.checkpoints_ms;
  return any_of(times, [&](double time) {
    return point.start_ms + point.length_ms > time - lateness_ms &&
           point.start_ms < time + point.length_ms;
  });
}

void add_spikes(const Run& run, Spikes& spikes) {
  std::vector<double> latencies;
  for (const SeriesPoint& point : run.series) {
    if (point.p99_ms) latencies.push_back(*point.p99_ms);
  }
  if (latencies.size() < 10) return;
  const double usual = middle_value(latencies);
  bool in_spike = false;
  bool credited = false;
  for (const SeriesPoint& point : run.series) {
    const bool at_checkpoint = is_at_checkpoint(run, point);
    ++spikes.intervals;
    if (at_checkpoint) ++spikes.intervals_at_checkpoints;
    // In a stall nothing ends, and the spike comes after it.
    if (!point.p99_ms) continue;
    const bool is_high = *point.p99_ms >= 3 * usual;
    if (is_high && !in_spike) {
      ++spikes.all;
      credited = at_checkpoint;
      if (credited) ++spikes.at_checkpoints;
    }
    in_spike = is_high;
    if (!is_high || !credited || *point.p99_ms <= spikes.highest_ms) continue;
    spikes.highest_ms = *point.p99_ms;
    spikes.usual_ms = usual;
  }
}

/// That at least as many spikes would begin at checkpoints if they fell at random.
double chance_of(const Spikes& spikes) {
  const double each = fraction(spikes.intervals_at_checkpoints, spikes.intervals);
  if (each >= 1) return 1;
  const auto all = static_cast<double>(spikes.all);
  double chance = 0;
  double log_ways = 0;
  for (std::int64_t hits = 1; hits <= spikes.all; ++hits) {
    const auto k = static_cast<double>(hits);
    log_ways += std::log((all - k + 1) / k);
    if (hits < spikes.at_checkpoints) continue;
    chance += std::exp(log_ways + k * std::log(each) + (all - k) * std::log1p(-each));
  }
  return chance;
}

Diagnosis bound_rank(const Cell& cell, const RankLoad& busiest) {
  const results::Rank& rank = busiest.total;
  const bool alone = busiest.load >= busiest.host_load;
  const std::string who = alone ? fmt::format("rank {} on {} kept {}", rank.rank, rank.host,
                                              counted(std::min(rank.threads, rank.cores), "core"))
                                : fmt::format("the ranks on {} kept its cores", rank.host);
  const bool has_room = alone && cell.scheduler == "event_loop" && rank.threads < rank.cores;
  const std::string facts = who + " " + percent(busiest.heaviest()) + " busy, so ";
  return {busiest.heaviest(),
          facts + "the figures may be pgconc's own limit and not the server's. " +
              (has_room ? "Give it more event loops with --threads, which counts all ranks'."
                        : "Give the ranks more cores, or add machines."),
          facts + "this may be pgconc's limit and not the server's."};
}

/// Nothing for runs that are too short for the system's clock ticks.
std::optional<double> share_of_others(const Cells& cells) {
  double all_ms = 0;
  double others_ms = 0;
  for (const Cell* cell : cells) {
    for (const Run& run : cell->runs) {
      all_ms += run.machine_cpu_ms.value_or(0);
      others_ms += run.others_cpu_ms.value_or(0);
    }
  }
  return all_ms < 500 ? std::nullopt : std::optional(others_ms / all_ms);
}

std::string busy_words(double share, const std::string& where) {
  return fmt::format(
      "other processes took {} of the CPU time{}, so the figures may be too slow, and noisy.",
      percent(share), where);
}

}  // namespace

MaybeFinding busy_machine(const Evidence& evidence) {
  const double share = share_of_others({&evidence.cell}).value_or(0);
  if (share < 0.25) return std::nullopt;
  const std::string text = "The machine was busy: " + busy_words(share, "");
  return Diagnosis{share, text};
}

std::string describe_busy_machine(const results::Results& results) {
  Cells busy;
  for (const Cell& cell : results.cells) {
    if (any_of(cell.findings, [](const auto& finding) { return finding.id == "busy_machine"; }))
      busy.push_back(&cell);
  }
  const std::optional<double> share = share_of_others(busy);
  if (!share) return {};
  const std::size_t all = results.cells.size();
  return "the machine was busy: " +
         busy_words(*share,
                    busy.size() < all ? fmt::format(" in {} of {} cells", busy.size(), all) : "");
}

MaybeFinding checkpoint_spikes(const Evidence& evidence) {
  Spikes spikes;
  for (const Run& run : evidence.cell.runs) add_spikes(run, spikes);
  if (spikes.at_checkpoints < 2 || 2 * spikes.at_checkpoints < spikes.all ||
      chance_of(spikes) > 0.01) {
    return std::nullopt;
  }
  return Diagnosis{
      spikes.highest_ms,
      fmt::format("{} of {} began at a checkpoint, with a p99 of up to {} ms against the usual {}. "
                  "Raise max_wal_size and checkpoint_timeout, so that checkpoints are rarer and "
                  "their writes more spread out.",
                  spikes.at_checkpoints, counted(spikes.all, "latency spike"),
                  with_commas(spikes.highest_ms, 1), with_commas(spikes.usual_ms, 1)),
      fmt::format(
          "Checkpoints raise p99 from {} to {} ms. Raise max_wal_size and checkpoint_timeout.",
          with_commas(spikes.usual_ms, 1), with_commas(spikes.highest_ms, 1))};
}

MaybeFinding client_bound(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  const double load = evidence.client_load();
  if (load < 0.85) return std::nullopt;
  if (const std::optional<RankLoad> rank = busiest_rank(cell)) return bound_rank(cell, *rank);
  const std::int64_t cores = evidence.results.environment.cores;
  const std::int64_t more = std::min({2 * cell.threads, cores, cell.clients, cell.connections});
  Diagnosis finding{
      load, fmt::format("pgconc kept {} {} busy, so the figures may be its own limit and not the "
                        "server's. ",
                        counted(std::min(cell.threads, cores), "core"), percent(load))};
  if (cell.scheduler == "event_loop" && more > cell.threads) {
    finding.text += "Give it more event loops.";
    finding.test = vary("threads", {cell.threads, more}, cell.threads);
  } else if (cell.scheduler == "threads" && cell.threads > 1) {
    finding.text += fmt::format(
        "The event loop needs less CPU: use --clients {} in place of --threads.", cell.clients);
  } else {
    finding.text += "Give it more cores, and clients enough to use them.";
  }
  return finding;
}

MaybeFinding noisy(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  const std::optional<results::Estimate>& tps = cell.summary.tps;
  if (!tps || !tps->stddev || tps->mean <= 0) return std::nullopt;
  const double spread = *tps->stddev / tps->mean;
  if (spread < 0.25 || drift(evidence)) return std::nullopt;
  const std::vector<double> runs = cell.tps_of_runs();
  const auto [slowest, fastest] = std::minmax_element(runs.begin(), runs.end());
  const bool is_burst = !cell.duration_ms && cell.runs.front().elapsed_ms < 1000;
  Suggestion test;
  test.precision_percent = 10;
  if (is_burst) test.duration = std::chrono::seconds(2);
  const std::string range = fmt::format("The runs disagree, from {} to {} tps",
                                        with_commas(*slowest), with_commas(*fastest));
  return Diagnosis{spread,
                   range +
                       ", so small differences mean nothing. Make them longer or more, on a "
                       "machine that does nothing else.",
                   range + ". Make more or longer runs.", test};
}

}  // namespace pgconc::analysis
