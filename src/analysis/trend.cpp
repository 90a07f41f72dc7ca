#include "pgconc/analysis/trend.hpp"

#include <cmath>

#include "matching.hpp"
#include "pgconc/base/error.hpp"

namespace pgconc::analysis {
namespace {

std::vector<const SavedResults*> by_date(const std::vector<SavedResults>& files) {
  for (const SavedResults& file : files) {
    if (file.results.environment.started.empty())
      throw UsageError(file.name + " cannot be part of a trend: it lacks environment.started");
  }
  std::vector<const SavedResults*> sorted = pointers_to(files);
  // Times in ISO 8601 and one zone sort as text.
  sort_by(sorted, [](const SavedResults* each) { return each->results.environment.started; });
  return sorted;
}

std::vector<History> histories_of(const std::vector<const SavedResults*>& files) {
  std::vector<History> histories;
  std::map<CellIdentity, std::size_t> positions;
  for (std::size_t file = 0; file < files.size(); ++file) {
    const results::Results& results = files[file]->results;
    const std::vector<CellIdentity> names = identities(results);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (results.cells[i].status == results::Status::skipped) continue;
      const auto [entry, is_new] = positions.emplace(names[i], histories.size());
      if (is_new) histories.emplace_back().cells.resize(files.size());
      History& history = histories[entry->second];
      history.latest = history.cells[file] = &results.cells[i];
    }
  }
  return histories;
}

void find_largest_steps(std::vector<History>& histories) {
  std::vector<Pair> pairs;
  std::vector<std::pair<History*, TrendStep>> steps;
  for (History& history : histories) {
    std::optional<std::size_t> previous;
    for (std::size_t file = 0; file < history.cells.size(); ++file) {
      if (history.cells[file] == nullptr || !has_throughput(*history.cells[file])) continue;
      if (previous) {
        pairs.push_back({history.cells[*previous], history.cells[file]});
        steps.emplace_back(&history, TrendStep{*previous, file});
      }
      previous = file;
    }
  }
  const std::vector<results::Change> changes = judge(pairs, "the earlier cell");
  for (std::size_t i = 0; i < steps.size(); ++i) {
    auto& [history, step] = steps[i];
    step.change = changes[i];
    if (step.change.ratio && outranks(step, history->largest_step)) history->largest_step = step;
  }
}

}  // namespace

bool outranks(const TrendStep& step, const std::optional<TrendStep>& other) {
  const auto rank = [](const results::Change& change) {
    return std::pair(is_clear(change), std::abs(std::log(change.ratio.value_or(1))));
  };
  return !other || rank(step.change) > rank(other->change);
}

Trend trend_of(const std::vector<SavedResults>& files) {
  Trend trend{by_date(files)};
  trend.histories = histories_of(trend.files);
  find_largest_steps(trend.histories);
  for (const SavedResults& file : files) {
    for (const Cell& cell : file.results.cells) trend.observed += cell.observed;
    if (const auto& watch = file.results.watch) trend.observed += watch->observed;
  }
  std::optional<TrendStep> largest;
  for (std::size_t i = 0; i < trend.histories.size(); ++i) {
    const std::optional<TrendStep>& step = trend.histories[i].largest_step;
    if (!step || !outranks(*step, largest)) continue;
    largest = step;
    trend.largest = i;
  }
  if (largest && trend.largest) {
    const History& history = trend.histories[*trend.largest];
    trend.differences =
        differences(trend.files[largest->from]->results, trend.files[largest->to]->results,
                    {{history.cells[largest->from], history.cells[largest->to]}});
  }
  return trend;
}

}  // namespace pgconc::analysis
