#include "pgconc/analysis/change.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <optional>

#include "pgconc/analysis/untested.hpp"
#include "pgconc/plan/axis.hpp"
#include "speed.hpp"

namespace pgconc::analysis {
namespace {

using results::Cell;
using results::Change;
using results::Status;
using results::Verdict;

/// One sample for each cell, however many pairs it is in, or its drift would count several times.
class CellSamples {
 public:
  explicit CellSamples(Pairing pairing) : pairing_(pairing) {}

  /// Nothing if either cell lacks that speed.
  std::optional<SamplePair> add(const Pair& pair, Speed speed) {
    std::optional<LogSample> reference = log_speeds(*pair.reference, speed, pairing_);
    std::optional<LogSample> subject = log_speeds(*pair.subject, speed, pairing_);
    if (!reference || !subject) return std::nullopt;
    return SamplePair{place(pair.reference, std::move(*reference)),
                      place(pair.subject, std::move(*subject))};
  }

  const std::vector<LogSample>& all() const { return all_; }

 private:
  std::size_t place(const Cell* cell, LogSample sample) {
    const auto [entry, is_new] = positions_.emplace(cell, all_.size());
    if (is_new) all_.push_back(std::move(sample));
    return entry->second;
  }

  Pairing pairing_;
  std::map<const Cell*, std::size_t> positions_;
  std::vector<LogSample> all_;
};

/// Why the cell has no throughput, or empty.
std::string lack_of_throughput(const Cell& cell) {
  if (std::string reason = unfinished(cell); !reason.empty()) return reason;
  const auto idle = count_if(cell.runs, [](const results::Run& run) { return run.tps <= 0; });
  if (idle == 0) return {};
  return fmt::format("committed nothing in {} of {}", idle, counted(cell.runs.size(), "run"));
}

bool is_broken(const Pair& pair) {
  const Cell& cell = *pair.subject;
  if (cell.status == Status::failed || !cell.checks_pass() || !found_no_rows(cell).empty())
    return true;
  return unfinished(cell).empty() && !has_throughput(cell) && has_throughput(*pair.reference);
}

std::string remark_on(const Pair& pair, Speed speed, const std::string& reference_name) {
  const auto trouble = [&](const Cell& cell) {
    if (std::string check = failed_check(cell); !check.empty()) return check;
    if (std::string rows = found_no_rows(cell); !rows.empty()) return rows;
    return speed == Speed::commits ? lack_of_throughput(cell) : unfinished(cell);
  };
  Strings remarks;
  if (const std::string text = trouble(*pair.subject); !text.empty()) remarks.push_back(text);
  if (const std::string text = trouble(*pair.reference); !text.empty()) {
    remarks.push_back(reference_name + " " + text);
  }
  if (speed == Speed::rollbacks)
    remarks.emplace_back("neither side commits, so the ratio compares their rollbacks per second");
  return join(remarks, "; ");
}

}  // namespace

std::vector<Change> judge(const std::vector<Pair>& pairs, const std::string& reference_name,
                          Pairing pairing, Judged figure) {
  std::vector<Change> changes(pairs.size());
  CellSamples samples(pairing);
  std::vector<SamplePair> testable;
  std::vector<Change*> tested;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pair& pair = pairs[i];
    Change& change = changes[i];
    const Speed speed = speed_for(pair, figure);
    change.remark = remark_on(pair, speed, reference_name);
    if (is_broken(pair)) change.verdict = Verdict::broken;
    // A statement that finds no row is quick, and that is no speed to compare.
    if (!found_no_rows(*pair.reference).empty() || !found_no_rows(*pair.subject).empty()) continue;
    const std::optional<SamplePair> sides = samples.add(pair, speed);
    if (!sides) continue;
    change.ratio =
        std::exp(samples.all()[sides->second].mean() - samples.all()[sides->first].mean());
    if (!unfinished(*pair.reference).empty() || !unfinished(*pair.subject).empty()) continue;
    if (pair.reference->runs.size() > 1 && pair.subject->runs.size() > 1) {
      testable.push_back(*sides);
      tested.push_back(&change);
    } else if (change.verdict != Verdict::broken) {
      change.verdict = Verdict::too_few_runs;
    }
  }
  const std::vector<TTest> all = t_tests(samples.all(), testable);
  std::vector<TestedChange> tests;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const TestedChange test(all[i], *tested[i]);
    if (tested[i]->verdict != Verdict::broken) tests.push_back(test);
  }
  give_verdicts(tests, false_alarm_rate);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    allow_for_failures(pairs[i], figure, reference_name, changes[i]);
  }
  return changes;
}

bool has_set_pace(const Cell& cell) {
  return plan::any_is_set(cell.conditions, plan::Axis::sets_pace);
}

bool has_throughput(const Cell& cell) {
  return lack_of_throughput(cell).empty();
}

bool is_clear(const Change& change) {
  return change.verdict == Verdict::faster || change.verdict == Verdict::slower;
}

std::string unfinished(const Cell& cell) {
  const std::string cause = cell.error ? ": " + one_line(*cell.error) : "";
  if (cell.status == Status::failed) return "failed" + cause;
  if (cell.status == Status::skipped) return "was skipped" + cause;
  if (cell.status == Status::interrupted) return "was interrupted";
  if (cell.runs.empty()) return "did not run";
  return cell.status == Status::pending ? "did not finish" : "";
}

std::string failed_check(const Cell& cell) {
  for (const results::Check& check : cell.checks) {
    if (!check.ok) return fmt::format("failed its check '{}'", check.name);
  }
  return {};
}

}  // namespace pgconc::analysis
