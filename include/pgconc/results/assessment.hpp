#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pgconc/plan/conditions.hpp"
#include "pgconc/results/statistics.hpp"

/// What the user asked of the figures, and the answers. `analysis/` works them out.
namespace pgconc::results {

enum class Verdict {
  faster,
  slower,
  no_clear_change,
  too_few_runs,  ///< there is a ratio, but one run says nothing of the noise
  broken,        ///< the cell failed, failed a check, or stopped committing
  not_compared,
};
std::string_view to_text(Verdict verdict);

/// A cell's throughput against that of a reference cell.
struct Change {
  Verdict verdict = Verdict::not_compared;
  std::optional<double> ratio;   ///< of the geometric means; above 1 is faster
  std::optional<Interval> ci95;  ///< of this ratio alone, whatever else was compared
  std::optional<double> p;       ///< two-sided, likewise
  /// The smallest slowdown, as a fraction, that would have had the verdict `slower`.
  std::optional<double> detectable;
  std::string remark;  ///< why there is no verdict on speed, or what casts doubt on it
};

/// The cells that the others of a run are compared with.
struct Baseline {
  std::string axis;
  plan::AxisValue value;
};

struct BaselineChange : Change {
  std::optional<std::int64_t> cell;  ///< the reference, as an index into `Results::cells`
  std::optional<Change> latency;     ///< by p99; above 1 is faster here too
};

/// What makes a comparison fail. A cell that broke always does.
struct GateRules {
  std::optional<double> threshold;          ///< the fall in throughput, as a fraction
  std::optional<double> latency_threshold;  ///< the rise of p99, as a fraction
  bool needs_partners = false;              ///< every cell must have one on the other side
};

/// The gate on a baseline, and its answer.
struct BaselineGate : GateRules {
  std::string outcome;  ///< "passed", "failed" or "undecided"
};

/// Something that a cell was to test or record, and did not.
struct Gap {
  std::string kind;    ///< "no_rows", "errors", "idle", "event", "outage" or "log"
  std::string script;  ///< empty if it is not about one
  std::string reason;
};

/// One requirement, applied to one cell.
struct RequirementResult {
  std::string requirement;
  bool ok = false;
  std::optional<double> measured;
  std::string unit;  ///< "ms", "%", or empty
};

struct Compliance {
  bool ok = false;
  std::string remark;  ///< why the cell cannot pass, whatever its marks
  std::vector<RequirementResult> marks;
};

/// One search of `--tune`. Cells are given as indexes into `Results::cells`.
struct Tuning {
  std::string setting;
  plan::Conditions conditions;       ///< that its cells share
  std::vector<std::int64_t> probes;  ///< in the order in which they ran
  /// The fresh runs of the best value and of the server's own; none if there was nothing to try.
  std::optional<std::int64_t> winner;
  std::optional<std::int64_t> reference;
  Change gain;

  /// A search for capacity has no reference. Its winner is the load that fresh runs confirmed.
  bool is_capacity = false;
  plan::AxisValue low;  ///< of its range
  plan::AxisValue high;
  plan::AxisValue highest;
  /// "found", "above_range", "below_range", "unconfirmed", or "client" if the limit is pgconc's
  /// own. Empty if the search was cut short.
  std::string limit;
  std::optional<std::int64_t> first_miss;  ///< the lowest load above the highest that missed
  std::string gave_way;                    ///< there
};

struct PrecisionGoal {
  double margin = 0;  ///< half of the 95% interval of throughput, as a fraction of its mean
  std::int64_t max_repetitions = 0;
};

struct Precision {
  bool reached = false;
  std::optional<double> margin;
};

}  // namespace pgconc::results
