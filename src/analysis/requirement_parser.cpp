#include <fmt/core.h>

#include <cmath>

#include "pgconc/analysis/requirements.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::analysis {
namespace {

using results::Counters;
using results::Histogram;
using results::Histograms;
using Figure = std::optional<double>;
using FigureOf = std::function<Figure(const Cell&)>;

/// Like latency, counts include what was in flight when the window closed. Otherwise a
/// transaction that hung until it was cancelled would not count as failed.
Counters counters_of(const Cell& cell) {
  return sum_of(cell.runs, [](const results::Run& run) { return Counters(run.drain) += run; });
}

struct CountFigure {
  std::string_view name;
  std::optional<std::int64_t> (*of)(const Cell& cell);
};

using Total = std::optional<std::int64_t>;

constexpr CountFigure counts[] = {
    {"failed",
     [](const Cell& cell) -> Total {
       const Counters all = counters_of(cell);
       return all.failed + all.unknown;
     }},
    {"rolled_back", [](const Cell& cell) -> Total { return counters_of(cell).rolled_back; }},
    {"retries",
     [](const Cell& cell) {
       return results::runs_application(cell) ? Total() : counters_of(cell).retries;
     }},
    {"deadlocks",
     [](const Cell& cell) -> Total {
       // One that is not retried is a failure.
       return counters_of(cell).retries_by_cause.deadlock +
              results::errors_with(cell, sqlstate::deadlock_detected);
     }},
    {"backlog", [](const Cell& cell) -> Total { return cell.summary.backlog; }},
    {"lost_commits", [](const Cell& cell) { return cell.summary.lost_commits; }},
    {"anomalies", [](const Cell& cell) { return cell.summary.anomalies; }},
};

/// "p99" is 0.99. "p999" is 0.999, as in the results file, and so is "p99.9".
std::optional<double> percentile_named(std::string_view name) {
  if (name == "min") return 0;
  if (name == "median") return 0.5;
  if (name == "max") return 1;
  if (!starts_with(name, "p")) return std::nullopt;
  std::string digits(name.substr(1));
  if (starts_with(digits, "999") && !contains(digits, '.')) digits.insert(2, ".");
  const std::optional<double> percent = to_number(digits);
  if (!percent || *percent < 0 || *percent > 100) return std::nullopt;
  return *percent / 100;
}

/// Of the transactions that ended.
double failed_or_unknown_share(const Cell& cell) {
  const Counters all = counters_of(cell);
  return fraction(all.failed + all.unknown, all.ended());
}

/// Empty unless `name` is that of a time. With `failures_never_end`, they take the highest ranks.
FigureOf time_named(std::string_view name, bool failures_never_end) {
  if (name == "time") {
    return [failures_never_end](const Cell& cell) -> Figure {
      if (!cell.summary.elapsed_ms) return std::nullopt;
      const bool is_endless =
          failures_never_end && !cell.duration_ms && failed_or_unknown_share(cell) > 0;
      return is_endless ? HUGE_VAL : cell.summary.elapsed_ms->mean;
    };
  }
  if (name == "stall") {
    return [failures_never_end](const Cell& cell) -> Figure {
      const bool is_endless = failures_never_end && failed_or_unknown_share(cell) > 0;
      return is_endless && cell.summary.stall_ms ? HUGE_VAL : cell.summary.stall_ms;
    };
  }
  Histogram Histograms::*source = &Histograms::latency;
  for (const auto& [prefix, member] : {std::pair{"service_", &Histograms::service},
                                       std::pair{"pool_wait_", &Histograms::pool_wait}}) {
    if (!starts_with(name, prefix)) continue;
    name.remove_prefix(std::string_view(prefix).size());
    source = member;
    break;
  }
  const std::optional<double> fraction = percentile_named(name);
  if (!fraction && name != "mean") return {};
  return [source, fraction, failures_never_end](const Cell& cell) -> Figure {
    const Histogram& histogram = cell.histograms.*source;
    if (histogram.empty()) return std::nullopt;
    const double done = 1 - (failures_never_end ? failed_or_unknown_share(cell) : 0);
    if (done == 0 || fraction.value_or(1) > done) return HUGE_VAL;
    return to_milliseconds(fraction ? histogram.percentile(*fraction / done) : histogram.mean());
  };
}

double parse_amount(std::string_view text, std::string_view expected) {
  const std::optional<double> number = to_number(text);
  if (!number || *number < 0) throw UsageError(fmt::format("'{}' is not {}", text, expected));
  return *number;
}

void bound_count(Requirement& requirement, const CountFigure& count, std::string_view limit) {
  const bool as_share = ends_with(limit, "%");
  requirement.bounds_failures = count.name == "failed";
  requirement.unit = as_share ? "%" : "";
  requirement.limit = parse_amount(trim(limit.substr(0, limit.size() - requirement.unit.size())),
                                   "a count or a percentage");
  if (!as_share && !to_integer(limit)) {
    throw UsageError(
        fmt::format("'{}' is not a whole number; for a share, write it with %", limit));
  }
  requirement.measure = [count, as_share](const Cell& cell) -> Figure {
    const Total total = count.of(cell);
    const std::int64_t ended = counters_of(cell).ended();
    if (!total || ended == 0) return std::nullopt;
    const auto amount = static_cast<double>(*total);
    return as_share ? 100 * amount / static_cast<double>(ended) : amount;
  };
}

void bound_figure(Requirement& requirement, const std::string& name, std::string_view limit) {
  if (name == "tps") {
    requirement.limit = parse_amount(limit, "a number of transactions a second");
    requirement.measure = mean_tps;
    return;
  }
  if (FigureOf time = time_named(name, false)) {
    requirement.limit = to_milliseconds(parse_duration(limit));
    requirement.unit = "ms";
    requirement.measure = std::move(time);
    requirement.measure_with_failures = time_named(name, true);
    return;
  }
  Strings names = {"tps",  "time", "p50",         "p99",           "p99.9",
                   "mean", "max",  "service_p99", "pool_wait_p99", "stall"};
  for (const CountFigure& count : counts) {
    if (count.name == name) return bound_count(requirement, count, limit);
    names.emplace_back(count.name);
  }
  throw UsageError(
      fmt::format("{} The figures are {}", unknown_name("figure", name, names), join(names, ", ")));
}

std::function<bool(double, double)> relation_named(std::string_view sign) {
  if (sign == "<") return std::less<>();
  if (sign == "<=") return std::less_equal<>();
  if (sign == ">") return std::greater<>();
  if (sign == ">=") return std::greater_equal<>();
  if (sign == "=" || sign == "==") return std::equal_to<>();
  throw UsageError(fmt::format("'{}' is not one of <, <=, >, >= and =", sign));
}

Requirement parse_requirement(std::string_view item) {
  constexpr std::string_view signs = "<>=!";
  const std::size_t sign_start = item.find_first_of(signs);
  const std::size_t sign_end = item.find_first_not_of(signs, sign_start);
  if (sign_start == 0 || sign_end == std::string_view::npos) {
    throw UsageError(to_number(item) ? "commas separate requirements, so write 1000, not 1,000"
                                     : "it needs a figure, a sign and a limit, as in 'p99<50ms'. "
                                       "Put it in quotes, or the shell reads < as a redirection");
  }
  const std::string name = replace_all(to_lower(trim(item.substr(0, sign_start))), "-", "_");
  const std::string_view sign = item.substr(sign_start, sign_end - sign_start);
  const std::string_view limit = trim(item.substr(sign_end));
  Requirement requirement{fmt::format("{}{}{}", name, sign, replace_all(limit, " ", ""))};
  requirement.holds = relation_named(sign);
  bound_figure(requirement, name, limit);
  return requirement;
}

}  // namespace

std::vector<Requirement> parse_requirements(std::string_view list) {
  std::vector<Requirement> requirements;
  for (const std::string& item : split(replace_all(replace_all(list, "≤", "<="), "≥", ">="), ',')) {
    if (trim(item).empty()) continue;
    try {
      requirements.push_back(parse_requirement(trim(item)));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("requirement '{}': {}", trim(item), error.what()));
    }
  }
  if (requirements.empty())
    throw UsageError("no requirement is given; write one such as 'p99<50ms'");
  return requirements;
}

}  // namespace pgconc::analysis
