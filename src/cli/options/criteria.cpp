#include "criteria.hpp"

#include <fmt/core.h>

#include "../terminal/console.hpp"
#include "pgconc/analysis/baseline.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/analysis/order_entry.hpp"
#include "pgconc/analysis/precision.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "pgconc/base/units.hpp"

namespace pgconc::cli {
namespace {

constexpr std::int64_t default_cap = 30;
constexpr std::int64_t highest_cap = 100'000;

double parse_margin(const std::string& text) {
  const double margin = parse_percentage(text);
  if (margin <= 0 || margin >= 1) throw UsageError("it must be above 0% and below 100%");
  return margin;
}

std::optional<results::PrecisionGoal> read_goal(const Settings& settings,
                                                std::int64_t repetitions) {
  const std::optional<double> margin = settings.parse("precision", parse_margin);
  if (!margin) {
    if (settings.has("max-repetitions"))
      throw UsageError("--max-repetitions goes with --precision");
    return std::nullopt;
  }
  const std::int64_t fewest = std::max(repetitions, analysis::fewest_precise_runs);
  const auto cap = settings.parse("max-repetitions", [&](const std::string& text) {
    const std::int64_t count = parse_count(text, 1, highest_cap);
    if (count >= fewest) return count;
    throw UsageError(fmt::format("{} is below the {} runs that each cell gets", count, fewest));
  });
  return results::PrecisionGoal{*margin, cap.value_or(std::max(default_cap, fewest))};
}

}  // namespace

std::vector<analysis::Requirement> read_requirements(const Settings& settings) {
  std::vector<analysis::Requirement> all;
  for (const Given& given : settings.all("require")) {
    const std::vector<analysis::Requirement> more = given.parse(analysis::parse_requirements);
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

Criteria::Criteria(const Settings& settings, const results::Results& results)
    : baseline_(settings.parse(
          "baseline",
          [&](const std::string& name) { return analysis::find_baseline(name, results); })),
      requirements_(read_requirements(settings)),
      precision_(read_goal(settings, results.environment.repetitions)) {}

Criteria::Criteria(const results::Results& results)
    : baseline_(results.baseline), precision_(results.precision) {
  if (results.requirements.empty()) return;
  const Given stored{join(results.requirements, ","), "the file's requirements", ""};
  requirements_ = stored.parse(analysis::parse_requirements);
}

void Criteria::record(results::Results& results) const {
  results.baseline = baseline_;
  results.precision = precision_;
  for (const analysis::Requirement& requirement : requirements_) {
    results.requirements.push_back(requirement.text);
  }
}

void Criteria::apply(results::Results& results) const {
  if (baseline_) analysis::apply_baseline(results, *baseline_);
  if (!requirements_.empty()) analysis::apply_requirements(results, requirements_);
  analysis::judge_tunings(results);
  if (precision_) analysis::apply_precision(results, *precision_);
}

Exit Criteria::verdict(const results::Results& results) const {
  if (requirements_.empty() || analysis::meets_requirements(results)) return Exit::done;
  print_error("REQUIREMENTS MISSED: " + join(results.requirements, ", "));
  return Exit::check_failed;
}

void assess(results::Results& results, const Criteria& criteria) {
  analysis::assess_order_entry(results);
  criteria.apply(results);
  analysis::explain(results);
}

void pursue_precision(const Settings& settings, bench::Options& options) {
  const std::optional<results::PrecisionGoal> goal = read_goal(settings, options.repetitions);
  if (!goal) return;
  options.repetitions = std::max(options.repetitions, analysis::fewest_precise_runs);
  options.wants_another_run = [goal = *goal](const results::Cell& cell) {
    return analysis::wants_another_run(cell, goal);
  };
}

}  // namespace pgconc::cli
