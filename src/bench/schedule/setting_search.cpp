#include <array>
#include <cmath>

#include "pgconc/plan/search.hpp"
#include "pgconc/results/failures.hpp"
#include "rounds.hpp"

namespace pgconc::bench {
namespace {

/// With fewer, the interval of the gain is too wide to show any but a large one.
constexpr std::int64_t fewest_fresh_runs = 5;

/// As a value of an axis: an integer if it is whole.
plan::AxisValue setting_value(double number) {
  if (number == std::floor(number) && std::abs(number) < 1e15)
    return static_cast<std::int64_t>(number);
  return number;
}

/// The size of the pooler is searched as a setting is.
std::string axis_of(const std::string& setting) {
  return setting == plan::pool_size_axis ? setting : std::string(plan::set_prefix) + setting;
}

void assign(plan::PlannedCell& planned, results::Cell& cell, const std::string& setting,
            double number) {
  const plan::AxisValue value = setting_value(number);
  planned.conditions.set(axis_of(setting), value);
  cell.conditions = planned.conditions;
  if (setting != plan::pool_size_axis) cell.settings[setting] = plan::to_text(value);
}

/// Of the runs from `first` on; none if the cell is unacceptable.
std::vector<double> throughputs(const results::Cell& cell, std::size_t first, const Tune& tune) {
  std::vector<double> values = cell.tps_of_runs();
  if (cell.status != results::Status::ok || !cell.checks_pass() || contains(values, 0.0) ||
      !tune.accepts(cell)) {
    return {};
  }
  values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(first));
  return values;
}

/// Whether any of the acceptable cells failed a transaction.
bool any_fails(const results::Results& results, const std::vector<std::size_t>& cells,
               const Tune& tune) {
  return any_of(cells, [&](std::size_t index) {
    const results::Cell& cell = results.cells[index];
    return failed_share(cell) > 0 && !throughputs(cell, 0, tune).empty();
  });
}

/// The ends of the range, in the setting's own unit. Throws `UsageError`.
std::array<double, 2> range_of(const Tune& tune, const db::Setting& setting) {
  try {
    if (setting.type == db::Setting::Type::other) {
      throw UsageError(tune.setting + " is not a number; list its values with --set");
    }
    std::array ends{db::to_own_unit(setting, tune.low), db::to_own_unit(setting, tune.high)};
    if (setting.type == db::Setting::Type::integer)
      ends = {std::ceil(ends[0]), std::floor(ends[1])};
    if (!(ends[0] < ends[1])) throw UsageError("the range must rise, and hold two values or more");
    return ends;
  } catch (const UsageError& error) {
    throw UsageError(std::string("--tune: ") + error.what());
  }
}

/// Searches under the conditions of the cell `reference`, which has no value of the setting yet and
/// gets the server's own. Probes and the winner join `job` and `results` as cells of their own.
bool search_from(std::size_t reference, const Tune& tune, Job& job, Rounds& rounds,
                 results::Results& results) {
  if (results.cells[reference].status == results::Status::skipped) return true;
  const plan::Conditions shared =
      job.plan.cells[reference].conditions.without(plan::phase_axis).without(axis_of(tune.setting));
  const bool is_pool = tune.setting == plan::pool_size_axis;
  const db::Setting setting = is_pool ? db::Setting{tune.setting,
                                                    {},
                                                    db::Setting::Type::integer,
                                                    "",
                                                    std::to_string(plan::usual_pooler_size)}
                                      : rounds.server_of(shared).configurator.setting(tune.setting);
  const auto [low, high] = range_of(tune, setting);
  const double usual = db::to_own_unit(setting, setting.value);
  const double own = is_pool ? std::clamp(usual, low, high) : usual;
  assign(job.plan.cells[reference], results.cells[reference], tune.setting, own);
  const auto add_cell = [&](const char* phase, double value) {
    plan::PlannedCell planned = job.plan.cells[reference];
    results::Cell cell = results.cells[reference];
    planned.conditions.set(plan::phase_axis, phase);
    assign(planned, cell, tune.setting, value);
    job.plan.cells.push_back(std::move(planned));
    results.cells.push_back(std::move(cell));
    return results.cells.size() - 1;
  };
  results::Tuning& tuning = results.tunings.emplace_back(results::Tuning{tune.setting, shared});

  plan::ValueSearch search(low, high, setting.type == db::Setting::Type::integer);
  std::map<double, std::size_t> probes;
  const auto probe_of = [&](double value) {
    if (probes.count(value) == 0) {
      probes[value] = add_cell("probe", value);
      tuning.probes.push_back(static_cast<std::int64_t>(probes[value]));
    }
    return probes[value];
  };
  while (!search.heat().empty()) {
    std::vector<std::size_t> heat;
    std::map<double, std::size_t> runs_before;
    for (const double value : search.heat()) {
      heat.push_back(probe_of(value));
      runs_before[value] = results.cells[heat.back()].runs.size();
    }
    if (!rounds.run(heat, job.options.repetitions)) return false;
    // A value may not win by failing more transactions than the server's own value does,
    // unless that is unacceptable.
    if (probes.count(own) == 0 && any_fails(results, heat, tune) &&
        !rounds.run({probe_of(own)}, job.options.repetitions)) {
      return false;
    }
    const bool has_limit =
        probes.count(own) > 0 && !throughputs(results.cells[probes[own]], 0, tune).empty();
    std::map<double, std::vector<double>> seen;
    for (const auto& [value, first] : runs_before) {
      const results::Cell& probe = results.cells[probes[value]];
      const bool gives_up = has_limit && fails_more(probe, results.cells[probes[own]]);
      seen[value] = gives_up ? std::vector<double>() : throughputs(probe, first, tune);
    }
    search.report(seen);
  }

  // The best of many noisy probes flatters itself, so the gain is measured anew.
  std::vector<std::size_t> fresh = {reference};
  if (const std::optional<double> best = search.best()) {
    if (*best != own) fresh.push_back(add_cell("fresh", *best));
    tuning.winner = fresh.back();
  }
  tuning.reference = reference;
  return rounds.run(fresh, std::max(job.options.repetitions, fewest_fresh_runs));
}

class SettingSearch final : public Strategy {
 public:
  SettingSearch(Tune tune, std::unique_ptr<Strategy> each_cell)
      : tune_(std::move(tune)), each_cell_(std::move(each_cell)) {}

  plan::Plan make_plan(const std::vector<plan::Product>& given, int cores) const override {
    std::vector<plan::Product> products = given;
    const std::string phase(plan::phase_axis);
    const std::string searched = axis_of(tune_.setting);
    for (plan::Product& product : products) {
      product.axes.erase(searched);
      if (searched == plan::pool_size_axis)
        product.axes[searched] = {to_integer(tune_.low).value_or(1)};
      product.axes[phase] = {"fresh"};
    }
    plan::Plan plan = plan::expand(products, cores);
    plan.axes.insert(plan.axes.end(), {phase, searched});
    return plan;
  }

  std::vector<results::Settings> settings_to_try(const LookUp& look_up) const override {
    std::vector<results::Settings> ends;
    if (tune_.setting == plan::pool_size_axis) return ends;
    for (const double end : range_of(tune_, look_up(tune_.setting)))
      ends.push_back({{tune_.setting, plan::to_text(setting_value(end))}});
    return ends;
  }

  std::int64_t most_runs(std::int64_t repetitions) const override {
    return plan::ValueSearch::most_entries * each_cell_->most_runs(repetitions) +
           2 * each_cell_->most_runs(std::max(repetitions, fewest_fresh_runs));
  }

  bool wants_extra_run(const results::Cell& cell) const override {
    return each_cell_->wants_extra_run(cell);
  }

  bool run(Job& job, const std::vector<std::size_t>& cells, Rounds& rounds,
           results::Results& results) const override {
    return all_of(cells,
                  [&](std::size_t cell) { return search_from(cell, tune_, job, rounds, results); });
  }

 private:
  Tune tune_;
  std::unique_ptr<Strategy> each_cell_;
};

}  // namespace

std::unique_ptr<Strategy> make_setting_search(Tune tune, std::unique_ptr<Strategy> each_cell) {
  return std::make_unique<SettingSearch>(std::move(tune), std::move(each_cell));
}

}  // namespace pgconc::bench
