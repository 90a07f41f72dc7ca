#include <fmt/core.h>

#include "pgconc/bench/environment.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/plan/capacity_search.hpp"
#include "rounds.hpp"

namespace pgconc::bench {
namespace {

using plan::CapacitySearch;

/// The search under the conditions of one cell. Each load that it tries becomes a cell.
class CapacityRun {
 public:
  CapacityRun(std::size_t first, const Tune& tune, Job& job, Rounds& rounds,
              results::Results& results)
      : tune_(tune),
        job_(job),
        rounds_(rounds),
        results_(results),
        planned_(job.plan.cells[first]),
        level_in_effect_(results.cells[first].isolation),
        unused_(first) {}

  /// False if it was cut short.
  bool search(const plan::AxisValue& low, const plan::AxisValue& high) {
    results::Tuning& tuning = results_.tunings.emplace_back(results::Tuning{
        tune_.setting, planned_.conditions.without(plan::phase_axis).without(tune_.setting)});
    tuning.is_capacity = true;
    tuning.low = low;
    tuning.high = high;
    const double lowest = plan::to_number(low).value_or(0);
    const double highest = plan::to_number(high).value_or(0);
    return tune_.setting == plan::pool_size_axis
               ? follow(plan::PoolSearch(lowest, highest), tuning, low)
               : follow(CapacitySearch(lowest, highest, tune_.setting != "rate"), tuning, high);
  }

 private:
  /// `best` is the end of the range that would be the best answer.
  template <typename Search>
  bool follow(Search search, results::Tuning& tuning, const plan::AxisValue& best) {
    while (const std::optional<double> load = search.next_probe()) {
      const std::size_t probe = cell_for("probe", *load);
      add_once(tuning.probes, static_cast<std::int64_t>(probe));
      if (!run(probe, 1)) return false;
      const results::Cell& cell = results_.cells[probe];
      if (cell.status == results::Status::failed) return true;
      search.report_probe(*load, tune_.accepts(cell), ceiling_of(cell, *load));
    }
    // A probe that passed may have been lucky.
    for (int tries = 0; tries < CapacitySearch::most_confirmations && search.candidate(); ++tries) {
      const double load = search.candidate().value_or(0);
      const std::size_t fresh = cell_for("fresh", load);
      if (!run(fresh, job_.options.repetitions)) return false;
      if (tune_.accepts(results_.cells[fresh])) {
        tuning.winner = fresh;
        tuning.highest = results_.cells[fresh].conditions[tune_.setting];
        tuning.limit = tuning.highest == best ? "above_range" : "found";
        return true;
      }
      search.report_miss(load);
    }
    tuning.limit = "below_range";
    return true;
  }

  /// What an overloaded server got done is about the most that it can.
  std::optional<double> ceiling_of(const results::Cell& cell, double load) const {
    const double done = cell.runs.empty() ? 0
                                          : static_cast<double>(cell.runs.back().ended()) * 1000 /
                                                cell.runs.back().elapsed_ms;
    return tune_.setting == "rate" && cell.summary.backlog > 0 && done < 0.8 * load
               ? std::optional(done)
               : std::nullopt;
  }

  bool run(std::size_t cell, std::int64_t runs) {
    const bool finished = rounds_.run({cell}, runs);
    // The next size replaces the tables.
    return tune_.setting == "scale" ? rounds_.check_large_tables(finished) : finished;
  }

  std::size_t cell_for(const char* phase, double load) {
    const plan::AxisValue value =
        plan::find_axis(tune_.setting)->parse(fmt::format("{}", load)).front();
    plan::PlannedCell planned = plan::resized(planned_, tune_.setting, value, available_cores());
    planned.conditions.set(plan::phase_axis, phase);
    if (const auto known = cells_.find(planned.conditions); known != cells_.end())
      return known->second;
    const std::size_t index = std::exchange(unused_, std::nullopt).value_or(results_.cells.size());
    if (index == results_.cells.size()) {
      job_.plan.cells.emplace_back();
      results_.cells.emplace_back();
    }
    results_.cells[index] = pending_cell(planned, job_.tasks[planned.task]);
    results_.cells[index].isolation = level_in_effect_;
    cells_[planned.conditions] = index;
    job_.plan.cells[index] = std::move(planned);
    return index;
  }

  const Tune& tune_;
  Job& job_;
  Rounds& rounds_;
  results::Results& results_;
  plan::PlannedCell planned_;
  std::string level_in_effect_;
  std::optional<std::size_t> unused_;  ///< the plan's own cell, until the first probe takes it
  std::map<plan::Conditions, std::size_t> cells_;
};

/// A run with none of the rarest transactions would miss their limits. A warehouse makes about one
/// of each a minute.
void check_paced_length(const plan::PlannedCell& smallest) {
  const std::int64_t warehouses = smallest.conditions.integer("scale").value_or(1);
  const std::int64_t minutes = (9 + warehouses) / std::max<std::int64_t>(warehouses, 1);
  if (smallest.load.limits.duration >= std::chrono::minutes(minutes)) return;
  throw UsageError(
      fmt::format("paced terminals think for many seconds, so at scale {} --tune needs a "
                  "--duration of at least {}m",
                  warehouses, minutes));
}

class Capacity final : public Strategy {
 public:
  explicit Capacity(Tune tune) : tune_(std::move(tune)) {
    try {
      low_ = plan::find_axis(tune_.setting)->parse(tune_.low).front();
      high_ = plan::find_axis(tune_.setting)->parse(tune_.high).front();
    } catch (const UsageError& error) {
      throw UsageError(std::string("--tune: ") + error.what());
    }
    if (plan::to_number(low_) >= plan::to_number(high_))
      throw UsageError("--tune: the range must rise");
  }

  /// It plans for the highest load, so that there are connections and threads for any.
  plan::Plan make_plan(const std::vector<plan::Product>& given, int cores) const override {
    const auto plan_at = [&](const plan::AxisValue& load) {
      std::vector<plan::Product> products = given;
      for (plan::Product& product : products) {
        product.axes[tune_.setting] = {load};
        product.axes[std::string(plan::phase_axis)] = {"probe"};
      }
      return plan::expand(products, cores);
    };
    const plan::Plan lowest = plan_at(low_);
    plan::Plan plan = plan_at(high_);
    for (std::size_t i = 0; i < plan.cells.size(); ++i) {
      plan::PlannedCell& cell = plan.cells[i];
      if (tune_.setting == "scale" && !cell.load.paced)
        throw UsageError("--tune scale is for --task tpcc with --pacing");
      if (cell.load.paced) check_paced_length(lowest.cells.at(i));
      if (cell.skip_reason.empty()) cell.skip_reason = lowest.cells.at(i).skip_reason;
    }
    plan.axes.insert(plan.axes.end(), {std::string(plan::phase_axis), tune_.setting});
    return plan;
  }

  std::int64_t most_runs(std::int64_t repetitions) const override {
    return CapacitySearch::most_probes + CapacitySearch::most_confirmations * repetitions;
  }

  bool run(Job& job, const std::vector<std::size_t>& cells, Rounds& rounds,
           results::Results& results) const override {
    return all_of(cells, [&](std::size_t cell) {
      return results.cells[cell].status == results::Status::skipped ||
             CapacityRun(cell, tune_, job, rounds, results).search(low_, high_);
    });
  }

 private:
  Tune tune_;
  plan::AxisValue low_;
  plan::AxisValue high_;
};

}  // namespace

std::unique_ptr<Strategy> make_capacity_search(Tune tune) {
  return std::make_unique<Capacity>(std::move(tune));
}

}  // namespace pgconc::bench
