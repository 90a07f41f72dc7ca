#include "criteria.hpp"

#include <fmt/core.h>

#include "pgconc/analysis/baseline.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/precision.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::cli {
namespace {

constexpr std::int64_t default_cap = 30;
constexpr Duration time_with_spare_rounds = std::chrono::seconds(30);
constexpr Duration time_to_finish = std::chrono::seconds(3);

std::optional<results::PrecisionGoal> read_goal(const OptionValues& settings,
                                                std::int64_t repetitions) {
  const std::optional<double> margin = settings.get(option::precision);
  if (!margin) {
    if (settings.has(option::max_repetitions))
      throw UsageError("--max-repetitions goes with --precision");
    return std::nullopt;
  }
  const std::int64_t fewest = std::max(repetitions, analysis::fewest_precise_runs);
  const std::int64_t cap =
      settings.get(option::max_repetitions).value_or(std::max(default_cap, fewest));
  if (cap < fewest) {
    settings.last(option::max_repetitions)
        .fail(fmt::format("{} is below the {} runs that each cell gets", cap, fewest));
  }
  return results::PrecisionGoal{*margin, cap};
}

std::vector<analysis::Requirement> read_requirements(const OptionValues& settings) {
  std::vector<analysis::Requirement> all;
  for (const Given& given : settings.all(option::require)) {
    const std::vector<analysis::Requirement> more = given.parse(option::require.parse);
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

/// A pool that has something to meet should be the smallest that does, and otherwise the fastest.
bool searches_limit(const OptionValues& settings, const std::string& name) {
  return plan::axis_named(name).is(plan::Axis::sizes_load) ||
         (name == plan::pool_size_axis && settings.has(option::require));
}

void check_pool_search(const OptionValues& settings, const SettingRange& range) {
  const Given& given = settings.last(option::tune);
  const plan::Axis& size = plan::axis_named(plan::pool_size_axis);
  given.parse([&](const std::string& /*text*/) {
    if (size.parse(range.low) >= size.parse(range.high)) throw UsageError("the range must rise");
  });
  if (contains(settings.axis_values(option_of(plan::axis_named(plan::pooler_axis))),
               plan::AxisValue("off")))
    given.fail("this needs a pooler, so it cannot go with --pooler off");
  if (settings.has(option::rate) && !settings.has(option::require))
    given.fail(
        "at a fixed --rate all sizes are as fast. Say what one must meet, as in --require "
        "'p99<50ms'");
  if (settings.has(option_of(size)) && settings.last(option_of(size)).is_typed())
    given.fail("the size is being searched; remove --pool-size");
}

}  // namespace

bool requires_stalls(const OptionValues& settings) {
  return any_of(read_requirements(settings),
                [](const analysis::Requirement& each) { return starts_with(each.text, "stall"); });
}

std::optional<results::GateRules> read_gate(const OptionValues& settings) {
  const results::GateRules rules{settings.get(option::fail_on_regression),
                                 settings.get(option::fail_on_latency),
                                 settings.flag(option::fail_on_unmatched)};
  if (!rules.threshold && !rules.latency_threshold && !rules.needs_partners) return std::nullopt;
  return rules;
}

analysis::Criteria read_criteria(const OptionValues& settings, const results::Results& results) {
  const auto find = [&](const std::string& name) { return analysis::find_baseline(name, results); };
  analysis::Criteria criteria{std::nullopt, read_requirements(settings),
                              read_goal(settings, results.environment.repetitions),
                              read_gate(settings)};
  if (settings.has(option::baseline))
    criteria.baseline = settings.last(option::baseline).parse(find);
  if (criteria.gate && !criteria.baseline && !results.baseline) {
    throw UsageError(
        "the --fail-on options need something to compare with. Name it with --baseline, or use "
        "pgconc compare "
        "OLD NEW");
  }
  return criteria;
}

std::optional<bench::Tune> read_tune(const OptionValues& settings) {
  const std::optional<SettingRange> range = settings.get(option::tune);
  if (!range) return std::nullopt;
  const std::string& name = range->name;
  const Given& given = settings.last(option::tune);
  if (settings.all(option::tune).size() > 1)
    given.fail("a search is for one setting; give it once");
  // It takes the place of a study's or a file's list, but must not hide a slip.
  for (const Given& set : settings.all(option::set)) {
    if (set.is_typed() && plan::axis_label(set.parse(option::set.parse).name) == name)
      set.fail(name + " is being tuned; give it to --set or to --tune");
  }
  if (name == plan::pool_size_axis) check_pool_search(settings, *range);
  const bool is_capacity = searches_limit(settings, name);
  if (is_capacity) {
    if (name != "scale" && !settings.has(option::require))
      given.fail("say what each load must meet, as in --require 'p99<50ms'");
    const Option searched = option_of(plan::axis_named(name));
    if (settings.has(searched) && settings.last(searched).is_typed())
      given.fail(fmt::format("{0} is being searched; remove --{0}", name));
    if (settings.has(option::precision)) given.fail("a search for capacity takes no --precision");
  }
  const auto accepts = [is_capacity,
                        requirements = read_requirements(settings)](const results::Cell& cell) {
    return is_capacity ? analysis::shortfall_of(cell, requirements).empty()
                       : analysis::compliance_of(cell, requirements).ok;
  };
  return bench::Tune{name, range->low, range->high, accepts};
}

std::unique_ptr<bench::Strategy> choose_strategy(const OptionValues& settings,
                                                 bench::Options& options) {
  std::optional<bench::Tune> tune = read_tune(settings);
  auto strategy = std::make_unique<bench::Strategy>();
  if (const std::optional<results::PrecisionGoal> goal = read_goal(settings, options.repetitions)) {
    options.repetitions = std::max(options.repetitions, analysis::fewest_precise_runs);
    strategy = std::make_unique<bench::UntilPrecise>(
        [goal](const results::Cell& cell) { return analysis::wants_another_run(cell, *goal); },
        goal->max_repetitions);
  } else if (!tune && options.watches_machine && !options.log &&
             !settings.has(option::repetitions)) {
    const bool compares = settings.has(option::baseline);
    options.time_with_spare_rounds = time_with_spare_rounds;
    return bench::make_spare_rounds(
        {Clock::now() + time_with_spare_rounds - time_to_finish,
         [compares](const results::Cell& cell) { return analysis::runs_lacking(cell, compares); },
         compares});
  }
  if (tune && searches_limit(settings, tune->setting))
    return bench::make_capacity_search(std::move(*tune));
  if (tune) return bench::make_setting_search(std::move(*tune), std::move(strategy));
  return strategy;
}

}  // namespace pgconc::cli
