#pragma once

#include "pgconc/analysis/change.hpp"

/// Compares the scripts and the statements of two cells.
namespace pgconc::analysis {

/// With fewer on either side, a script that shows no change counts as not judged.
inline constexpr std::int64_t fewest_executions = 30;

/// A script or a statement that both cells have. Points into them.
struct PartMatch {
  const Cell* cell = nullptr;  ///< the subject's
  const results::Part* reference = nullptr;
  const results::Part* subject = nullptr;
  std::string script;  ///< the name of its file
  std::string place;   ///< of a statement, as "login.sql:2"; empty for a script

  results::Change change;   ///< by the median
  results::Change latency;  ///< by p99
  /// Of a statement: as `change.ratio`, for the sum of its script's statements. A wait that only
  /// moved to another statement leaves this at 1.
  double ratio_of_script = 1;
  /// It is, or has, a statement that now reads many times the buffers.
  bool reads_far_more = false;

  bool is_script() const { return place.empty(); }
  const std::string& name() const { return is_script() ? script : place; }
  bool has_new_plan() const;
  /// Whether it is clearly slower, and its script has lost this share of its speed.
  bool has_lost(double share) const;
};

/// For each pair, its scripts and then its statements. All are judged together, at a level that
/// adds little to the false alarms of the cells. Cells under different loads get no verdicts, since
/// more clients make everything take longer.
std::vector<std::vector<PartMatch>> judge_parts(const std::vector<Pair>& pairs);

/// "login.sql:2 now scans users; it used users_email. 3 buffers became 640." Empty unless the plan
/// changed, or it reads far more.
std::string describe_new_plan(const PartMatch& match);

}  // namespace pgconc::analysis
