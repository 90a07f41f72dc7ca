// Findings on throughput that falls, within a run or from one to the next.

#include <fmt/core.h>

#include "evidence.hpp"

namespace pgconc::analysis {
namespace {

using results::Run;

/// A noisy machine seldom takes more than this, and then not steadily.
constexpr double least_fall = 0.6;
constexpr std::size_t parts = 4;

/// The throughput in each quarter of a run. Empty if it is too short to tell, or was disturbed.
std::vector<double> quarters_of(const Run& run) {
  if (run.series.size() < 3 * parts || run.committed < 200 || !run.outages.empty()) return {};
  std::vector<double> tps;
  for (std::size_t part = 0; part < parts; ++part) {
    double committed = 0;
    double length_ms = 0;
    for (std::size_t i = part * run.series.size() / parts;
         i < (part + 1) * run.series.size() / parts; ++i) {
      committed += static_cast<double>(run.series[i].committed);
      length_ms += run.series[i].length_ms;
    }
    tps.push_back(committed * 1000 / length_ms);
  }
  return tps;
}

bool falls_steadily(const std::vector<double>& tps) {
  const auto rises = [](double before, double after) { return after > 1.05 * before; };
  return tps.size() > 1 && tps.back() < least_fall * tps.front() &&
         std::adjacent_find(tps.begin(), tps.end(), rises) == tps.end();
}

double share_rolled_back(const results::Counters& counters) {
  return fraction(counters.rolled_back + counters.failed, counters.ended());
}

}  // namespace

MaybeFinding decay(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  // A run by count ends with its stragglers.
  if (!cell.duration_ms || cell.runs.empty()) return std::nullopt;
  // Tables that outlive a run may have no further to fall after the first.
  const std::vector<double> first = quarters_of(cell.runs.front());
  const auto is_as_low = [&](const Run& run) {
    return falls_steadily(quarters_of(run)) || run.tps < least_fall * first.front();
  };
  // A lock or an event that stops the load midway is no decay.
  const auto stops_it = [](const results::Blocking& wait) {
    return wait.share >= 0.1 && (wait.holder.role != "load" || wait.lock == "table");
  };
  if (!falls_steadily(first) || !all_of(cell.runs, is_as_low) ||
      any_of(evidence.observed.blocking, stops_it)) {
    return std::nullopt;
  }
  const std::string facts = fmt::format(
      "Throughput decays within a run, from {} to {} tps, so the mean depends on its length.",
      with_commas(first.front()), with_commas(first.back()));
  const std::string cause = share_rolled_back(cell.summary) >= 0.1
                                ? " Commits turn into rollbacks or failures: the data may run out."
                            : old_snapshot(evidence)
                                ? " The old snapshot is the likely cause."
                                : " Look for a table that grows, or for dead rows.";
  return Diagnosis{1 - first.back() / first.front(), facts + cause};
}

MaybeFinding drift(const Evidence& evidence) {
  const std::vector<Run>& runs = evidence.cell.runs;
  if (runs.size() < 2) return std::nullopt;
  const double before = share_rolled_back(runs.front());
  const double after = share_rolled_back(runs.back());
  const bool turns = after - before >= 0.2 && runs.back().ended() >= 20;
  const bool slows = evidence.cell.duration_ms && runs.size() >= 3 &&
                     runs.front().committed >= 200 && falls_steadily(evidence.cell.tps_of_runs());
  if (!turns && !slows) return std::nullopt;
  const std::string facts =
      fmt::format("The runs drift, from {} to {} tps{}.", with_commas(runs.front().tps),
                  with_commas(runs.back().tps),
                  turns ? fmt::format(", as rollbacks and failures rise from {} to {}",
                                      percent(before), percent(after))
                        : "");
  return Diagnosis{turns ? 1.0 : 0.5,
                   facts +
                       " A run may start from what the one before left. Give each the same rows, "
                       "with --reset, --load or --copy-from.",
                   facts + " Give each run the same rows, as --load does."};
}

}  // namespace pgconc::analysis
