#include "pgconc/analysis/change.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pgconc/analysis/welch.hpp"

namespace pgconc::analysis {
namespace {

using results::Cell;
using results::Change;
using results::Status;
using results::Verdict;

/// A run by time counts whole transactions, so it is uncertain by half of one; a run by count is
/// as good as the clock.
LogSample log_throughputs(const Cell& cell) {
  LogSample sample;
  for (const results::Run& run : cell.runs) sample.logs.push_back(std::log(run.tps));
  const double committed = cell.runs.front().tps * cell.duration_ms.value_or(0) / 1000;
  if (committed > 0) sample.resolution = 0.5 / committed;
  return sample;
}

struct Test : WelchTest {
  Change* change = nullptr;
};

/// Fills in the ratio and, given two runs a side, its interval and p.
std::optional<Test> measure(const Pair& pair, Change& change) {
  const LogSample before = log_throughputs(*pair.reference);
  const LogSample after = log_throughputs(*pair.subject);
  change.ratio = std::exp(after.mean() - before.mean());
  const std::optional<WelchTest> test = welch_test(before, after);
  if (!test) return std::nullopt;
  const double margin = test->margin(0.05);
  change.ci95 =
      results::Interval{std::exp(test->difference - margin), std::exp(test->difference + margin)};
  change.p = test->p();
  return Test{*test, &change};
}

/// Holm's method: the strongest evidence meets the strictest level, and each clear change eases
/// the level for the rest.
void give_verdicts(std::vector<Test>& tests) {
  std::stable_sort(tests.begin(), tests.end(),
                   [](const Test& a, const Test& b) { return a.change->p < b.change->p; });
  std::size_t undecided = tests.size();
  for (const Test& test : tests) {
    Change& change = *test.change;
    const double level = false_alarm_rate / static_cast<double>(undecided);
    change.detectable = 1 - std::exp(-test.margin(level));
    if (change.p <= level) {
      change.verdict = change.ratio > 1 ? Verdict::faster : Verdict::slower;
      --undecided;
    } else {
      change.verdict = Verdict::no_clear_change;
    }
  }
}

/// Why the cell has no throughput, or empty.
std::string lack_of_throughput(const Cell& cell) {
  if (std::string reason = unfinished(cell); !reason.empty()) return reason;
  const auto idle = std::count_if(cell.runs.begin(), cell.runs.end(),
                                  [](const results::Run& run) { return run.tps <= 0; });
  if (idle == 0) return {};
  return fmt::format("committed nothing in {} of {}", idle,
                     counted(static_cast<std::int64_t>(cell.runs.size()), "run"));
}

bool is_broken(const Pair& pair) {
  const Cell& cell = *pair.subject;
  if (cell.status == Status::failed || !cell.checks_pass()) return true;
  return unfinished(cell).empty() && !has_throughput(cell) && has_throughput(*pair.reference);
}

std::string remark_on(const Pair& pair, const std::string& reference_name) {
  const auto trouble = [](const Cell& cell) {
    const std::string check = failed_check(cell);
    return check.empty() ? lack_of_throughput(cell) : check;
  };
  Strings remarks;
  if (const std::string text = trouble(*pair.subject); !text.empty()) remarks.push_back(text);
  if (const std::string text = trouble(*pair.reference); !text.empty()) {
    remarks.push_back(reference_name + " " + text);
  }
  return join(remarks, "; ");
}

}  // namespace

std::vector<Change> judge(const std::vector<Pair>& pairs, const std::string& reference_name) {
  std::vector<Change> changes(pairs.size());
  std::vector<Test> tests;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pair& pair = pairs[i];
    Change& change = changes[i];
    change.remark = remark_on(pair, reference_name);
    std::optional<Test> test;
    if (has_throughput(*pair.reference) && has_throughput(*pair.subject)) {
      test = measure(pair, change);
    }
    if (is_broken(pair)) {
      change.verdict = Verdict::broken;
    } else if (test) {
      tests.push_back(*test);
    } else if (change.ratio) {
      change.verdict = Verdict::too_few_runs;
    }
  }
  give_verdicts(tests);
  return changes;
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
