#include "speed.hpp"

#include <algorithm>
#include <cmath>

#include "pgconc/results/failures.hpp"

namespace pgconc::analysis {
namespace {

using results::Change;
using results::Verdict;

/// The share of transactions that a p99 leaves out.
constexpr double beyond_p99 = 0.01;

/// More is faster.
double speed_of(const results::Run& run, Judged figure) {
  if (figure == Judged::throughput) return run.tps;
  if (figure == Judged::p99) return run.latency_ms ? 1 / run.latency_ms->p99 : 0;
  if (figure == Judged::median) return run.latency_ms ? 1 / run.latency_ms->p50 : 0;
  return static_cast<double>(run.rolled_back) * 1000 / run.elapsed_ms;
}

/// A run by time counts whole transactions, so it is uncertain by half of one; a run by count is
/// as good as the clock, and a percentile as its histogram.
double resolution_of(const Cell& cell, Judged figure) {
  if (figure == Judged::p99 || figure == Judged::median) return 0.008;
  const double count = speed_of(cell.runs.front(), figure) * cell.duration_ms.value_or(0) / 1000;
  return std::max(count > 0 ? 0.5 / count : 0, LogSample().resolution);
}

/// Leaves no figure that a reader could take for a comparison. A broken cell stays so.
void replace_verdict(Change& change, Verdict verdict) {
  change = {
      change.verdict == Verdict::broken ? Verdict::broken : verdict, {}, {}, {}, {}, change.remark};
}

void add_remark(Change& change, const std::string& remark) {
  change.remark += (change.remark.empty() ? "" : "; ") + remark;
}

/// The speed of one side is flattered, so only evidence against that side stands.
void discount(Change& change, bool of_subject) {
  const bool is_tested = change.detectable.has_value();
  const bool stands = of_subject
                          ? (is_tested ? change.verdict == Verdict::slower : change.ratio < 1)
                          : (is_tested ? change.verdict != Verdict::slower : change.ratio > 1);
  if (!stands) replace_verdict(change, Verdict::not_compared);
}

/// A failure is never answered, so with more of them than a p99 leaves out, the p99 is endless.
bool judge_by_failures(const Pair& pair, const std::string& reference_name, Change& change) {
  const bool subject_fails = failed_share(*pair.subject) > beyond_p99;
  const bool reference_fails = failed_share(*pair.reference) > beyond_p99;
  if (!subject_fails && !reference_fails) return false;
  if (subject_fails) add_remark(change, failure_words(*pair.subject));
  if (reference_fails) add_remark(change, reference_name + " " + failure_words(*pair.reference));
  Verdict verdict = Verdict::not_compared;
  if (!reference_fails && fails_more(*pair.subject, *pair.reference)) verdict = Verdict::slower;
  if (!subject_fails && fails_more(*pair.reference, *pair.subject)) verdict = Verdict::faster;
  replace_verdict(change, verdict);
  return true;
}

/// Its p99 is then only a lower bound.
bool falls_behind(const Cell& cell) {
  const results::Summary& summary = cell.summary;
  return fraction(summary.backlog, summary.backlog + summary.ended()) > beyond_p99;
}

}  // namespace

std::optional<LogSample> log_speeds(const Cell& cell, Judged figure, Pairing pairing) {
  if (cell.runs.empty() || cell.status == results::Status::failed) return std::nullopt;
  LogSample sample{&cell};
  for (const results::Run& run : cell.runs) {
    if (!std::isfinite(sample.logs.emplace_back(std::log(speed_of(run, figure)))))
      return std::nullopt;
    if (run.round && pairing == Pairing::by_round) sample.rounds.push_back(*run.round);
  }
  if (sample.rounds.size() != sample.logs.size()) sample.rounds.clear();
  sample.resolution = resolution_of(cell, figure);
  sample.stops_when_precise = cell.stops_when_precise;
  return sample;
}

void allow_for_failures(const Pair& pair, Judged figure, const std::string& reference_name,
                        Change& change) {
  if (!change.ratio) return;
  if (figure == Judged::p99 && judge_by_failures(pair, reference_name, change)) return;
  for (const bool of_subject : {true, false}) {
    const Cell& cell = of_subject ? *pair.subject : *pair.reference;
    const Cell& other = of_subject ? *pair.reference : *pair.subject;
    if (!(figure == Judged::p99 ? falls_behind(cell) : fails_more(cell, other))) continue;
    add_remark(change, (of_subject ? "" : reference_name + " ") +
                           (figure == Judged::p99
                                ? "fell behind its arrivals, so its p99 is a lower bound"
                                : failure_words(cell) + ", which can flatter its throughput"));
    discount(change, of_subject);
  }
}

}  // namespace pgconc::analysis
