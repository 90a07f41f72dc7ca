#pragma once

#include <functional>
#include <memory>

#include "pgconc/db/settings.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::bench {

struct Job;
class Rounds;

using CellTest = std::function<bool(const results::Cell&)>;

/// Chooses the next run. By itself, it gives every cell `Options::repetitions` runs.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// The cells to start from. Throws `UsageError`.
  virtual plan::Plan make_plan(const std::vector<plan::Product>& products, int cores) const {
    return plan::expand(products, cores);
  }

  /// Settings that it will choose itself, so that each is tried before anything runs. `look_up`
  /// gives the server's description of one. Throws `UsageError`.
  using LookUp = std::function<const db::Setting&(const std::string& name)>;
  virtual std::vector<results::Settings> settings_to_try(const LookUp& /*look_up*/) const {
    return {};
  }

  /// The most runs that one cell of the plan may lead to.
  virtual std::int64_t most_runs(std::int64_t repetitions) const { return repetitions; }

  /// Asked in each round of a cell that has the runs which were planned for it.
  virtual bool wants_extra_run(const results::Cell& /*cell*/) const { return false; }

  /// Whether the number of a cell's runs always depends on their spread.
  virtual bool stops_when_precise() const { return false; }

  /// Runs these cells of the plan, and any that it adds to `job` and `results`. False if it was cut
  /// short.
  virtual bool run(Job& job, const std::vector<std::size_t>& cells, Rounds& rounds,
                   results::Results& results) const;
};

/// Goes on with a cell for as long as it is not precise enough.
class UntilPrecise final : public Strategy {
 public:
  /// `is_imprecise` is false from `cap` runs on.
  UntilPrecise(CellTest is_imprecise, std::int64_t cap)
      : is_imprecise_(std::move(is_imprecise)), cap_(cap) {}

  std::int64_t most_runs(std::int64_t /*repetitions*/) const override { return cap_; }
  bool wants_extra_run(const results::Cell& cell) const override { return is_imprecise_(cell); }
  bool stops_when_precise() const override { return true; }

 private:
  CellTest is_imprecise_;
  std::int64_t cap_;
};

/// Time that a job may spend on more rounds for the cells that need them.
struct SpareTime {
  TimePoint end;
  std::function<std::int64_t(const results::Cell&)> runs_lacking;
  bool keeps_in_step = false;  ///< all cells get as many, so that drift spoils no comparison
};
std::unique_ptr<Strategy> make_spare_rounds(SpareTime spare);

/// The range of one numeric setting or axis, and the cells whose value may win.
struct Tune {
  std::string setting;
  std::string low;  ///< as typed
  std::string high;
  CellTest accepts;
};

/// Searches, for each cell of the plan, for the value that gives the most throughput. `each_cell`
/// decides on the extra runs of the values that it tries.
std::unique_ptr<Strategy> make_setting_search(Tune tune, std::unique_ptr<Strategy> each_cell);

/// Searches, for each cell of the plan, for the highest value of an axis that `tune` accepts. The
/// axis has the trait `sizes_load`, or is the size of the pooler, of which it finds the lowest.
/// Throws `UsageError` for a wrong range.
std::unique_ptr<Strategy> make_capacity_search(Tune tune);

}  // namespace pgconc::bench
