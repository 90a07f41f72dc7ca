#include "pgconc/analysis/findings.hpp"

#include <fmt/core.h>

#include "evidence.hpp"
#include "pgconc/analysis/durability.hpp"
#include "pgconc/analysis/rank_loads.hpp"

namespace pgconc::analysis {
namespace {

using results::Finding;

struct Rule {
  std::string_view id;
  MaybeFinding (*apply)(const Evidence&);
};

/// Damage comes before speed, a cause before its symptom, and doubts last.
constexpr Rule rules[] = {
    {"anomalies", anomalies},
    {"failed_requests", failed_requests},
    {"whole_table_conflicts", whole_table_conflicts},
    {"table_lock", table_lock},
    {"outside_blocker", outside_blocker},
    {"recovery_conflicts", recovery_conflicts},
    {"old_snapshot", old_snapshot},
    {"decay", decay},
    {"drift", drift},
    {"predicate_lock_seq_scan", predicate_lock_seq_scan},
    {"predicate_lock_promotion", predicate_lock_promotion},
    {"index_page_conflict", index_page_conflict},
    {"read_only_deferrable", read_only_deferrable},
    {"deadlocks", deadlocks},
    {"hot_row", hot_row},
    {"same_rows", same_rows},
    {"retry_storm", retry_storm},
    {"lwlock_contention", lwlock_contention},
    {"wal_flush_bound", wal_flush_bound},
    {"sync_rep_bound", sync_rep_bound},
    {"replay_lag_growing", replay_lag_growing},
    {"pool_bound", pool_bound},
    {"round_trip_bound", round_trip_bound},
    {"checkpoint_spikes", checkpoint_spikes},
    {"client_bound", client_bound},
    {"busy_machine", busy_machine},
    {"noisy", noisy},
};

/// Whether it would run the very cells of `results` again.
bool was_just_run(const Suggestion& test, const results::Results& results) {
  if (test.precision_percent) return results.precision.has_value();
  if (!test.baseline) return false;
  const std::string& axis = test.baseline->axis;
  if (results.cells.size() > test.values.size()) return false;
  return all_of(test.values, [&](const plan::AxisValue& value) {
    return any_of(results.cells, [&](const Cell& cell) { return cell.conditions[axis] == value; });
  });
}

std::vector<Finding> findings_from(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const Rule& rule : rules) {
    const MaybeFinding found = rule.apply(evidence);
    if (!found) continue;
    const Suggestion test =
        was_just_run(found->test, evidence.results) ? Suggestion() : found->test;
    findings.push_back({std::string(rule.id), found->text,
                        results::command_line(evidence.results, evidence.cell, test),
                        found->subject, found->weight,
                        found->summary.empty() ? found->text : found->summary});
  }
  return findings;
}

/// One from a newer release comes last.
std::ptrdiff_t rank_of(const Finding& finding) {
  return std::find_if(std::begin(rules), std::end(rules),
                      [&](const Rule& rule) { return rule.id == finding.id; }) -
         std::begin(rules);
}

/// A busy machine is said in the first lines. Earlier releases gave a storm beside its cause.
bool is_said_elsewhere(const Finding& finding, const Cell& cell) {
  const auto is_cause = [](const Finding& other) {
    return other.id == "predicate_lock_seq_scan" || other.id == "recovery_conflicts";
  };
  return finding.id == "busy_machine" ||
         (finding.id == "retry_storm" && any_of(cell.findings, is_cause));
}

}  // namespace

const results::TaskRecord* Evidence::task() const {
  return results.task_of(cell);
}

std::int64_t Evidence::on_server(std::int64_t count) const {
  if (cell.style != "batch") return count;
  return count / std::max<std::int64_t>(cell.conditions.integer("batch_size").value_or(1), 1);
}

double Evidence::client_load() const {
  if (const std::optional<RankLoad> rank = busiest_rank(cell)) return rank->heaviest();
  const double used_ms = sum_of(cell.runs, [](const results::Run& run) {
    return (run.client_cpu_us - run.observed.sampling.cpu_us) / 1000;
  });
  const double elapsed_ms = total_elapsed_ms(cell);
  const auto cores = static_cast<double>(std::min(cell.threads, results.environment.cores));
  return cores * elapsed_ms > 0 ? used_ms / (cores * elapsed_ms) : 0;
}

std::string percent(double fraction) {
  return fmt::format("{:.0f}%", fraction * 100);
}

void explain(results::Results& results) {
  assess_durability(results);
  for (Cell& cell : results.cells) {
    // The time that it takes to fail says nothing of the task.
    if (cell.runs.empty() || cell.status == results::Status::failed) continue;
    cell.findings = findings_from({results, cell.observed, cell});
  }
  if (auto& watch = results.watch) watch->findings = findings_from({results, watch->observed, {}});
}

std::vector<SharedFinding> merge_findings(const Cells& cells) {
  std::vector<SharedFinding> merged;
  for (const Cell* cell : cells) {
    for (const Finding& finding : cell->findings) {
      if (is_said_elsewhere(finding, *cell)) continue;
      auto same = std::find_if(merged.begin(), merged.end(), [&](const SharedFinding& known) {
        return known.finding->id == finding.id && known.finding->subject == finding.subject;
      });
      if (same == merged.end()) same = merged.insert(same, {&finding, cell, {}});
      same->cells.push_back(cell);
      if (finding.weight < same->finding->weight) continue;
      same->finding = &finding;
      same->speaker = cell;
    }
  }
  sort_by(merged, [](const auto& each) { return rank_of(*each.finding); });
  return merged;
}

}  // namespace pgconc::analysis
