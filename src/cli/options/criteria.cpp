#include "criteria.hpp"

#include <fmt/core.h>

#include "../terminal/console.hpp"
#include "gate_choice.hpp"
#include "pgconc/analysis/baseline.hpp"
#include "pgconc/analysis/precision.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/plan/axis.hpp"
#include "setting_choice.hpp"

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

analysis::Criteria read_criteria(const Settings& settings, const results::Results& results) {
  const auto find = [&](const std::string& name) { return analysis::find_baseline(name, results); };
  analysis::Criteria criteria{settings.parse("baseline", find), read_requirements(settings),
                              read_goal(settings, results.environment.repetitions),
                              read_gate(settings)};
  if (criteria.gate && !criteria.baseline && !results.baseline) {
    throw UsageError(
        "the --fail-on options need an old side. Name it with --baseline, or use pgconc compare "
        "OLD NEW");
  }
  return criteria;
}

Exit exit_for(const analysis::Criteria& criteria, const results::Results& results) {
  const Exit gate = criteria.gate ? exit_for(analysis::baseline_gate(results).value()) : Exit::done;
  if (criteria.requirements.empty() || analysis::meets_requirements(results)) return gate;
  print_error("REQUIREMENTS MISSED: " + join(results.requirements, ", "));
  return Exit::check_failed;
}

std::unique_ptr<bench::Strategy> choose_strategy(const Settings& settings,
                                                 bench::Options& options) {
  std::optional<bench::Tune> tune = read_tune(settings);
  auto strategy = std::make_unique<bench::Strategy>();
  if (const std::optional<results::PrecisionGoal> goal = read_goal(settings, options.repetitions)) {
    options.repetitions = std::max(options.repetitions, analysis::fewest_precise_runs);
    strategy = std::make_unique<bench::UntilPrecise>(
        [goal](const results::Cell& cell) { return analysis::wants_another_run(cell, *goal); },
        goal->max_repetitions);
  }
  if (tune && plan::axis_named(tune->setting).is(plan::Axis::sizes_load))
    return bench::make_capacity_search(std::move(*tune));
  if (tune) return bench::make_setting_search(std::move(*tune), std::move(strategy));
  return strategy;
}

}  // namespace pgconc::cli
