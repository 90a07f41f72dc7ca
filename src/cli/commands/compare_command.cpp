#include "../options/criteria.hpp"
#include "commands.hpp"
#include "output.hpp"
#include "pgconc/report/history.hpp"
#include "verdict.hpp"

namespace pgconc::cli {

Exit run_compare(const Request& request) {
  const Strings& paths = request.operands;
  if (paths.size() != 2) throw UsageError("name two results files: pgconc compare OLD NEW");
  const std::optional<results::GateRules> rules = read_gate(request.settings);
  const Output output(request, paths);
  const analysis::SavedResults before{paths[0], read_results(paths[0])};
  const analysis::SavedResults after{paths[1], read_results(paths[1])};

  report::ComparisonReport report{before, after, analysis::compare(before.results, after.results)};
  if (rules) report.gate = analysis::check_regressions(report.comparison, *rules);
  const Exit of_output = output.write([&](report::Format format, const report::Terminal& terminal) {
    return report::render(report, format, terminal);
  });
  if (!report.gate) return of_output;
  const Exit of_results = exit_for_results(after.results, after.name + ": ");
  return std::max({of_results, exit_for(*report.gate), of_output});
}

}  // namespace pgconc::cli
