#include "../terminal/console.hpp"
#include "commands.hpp"
#include "output.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/report/history.hpp"

namespace pgconc::cli {
namespace {

using analysis::Gate;

double parse_threshold(const std::string& text) {
  const double threshold = parse_percentage(text);
  if (threshold >= 1) throw UsageError("throughput cannot fall by 100% or more");
  return threshold;
}

/// Says on standard error too why the gate is shut, since the report may have gone to a file.
Exit verdict_of(const Gate& gate) {
  if (gate.outcome == Gate::Outcome::passed) return Exit::done;
  if (gate.outcome == Gate::Outcome::undecided) {
    print_error("cannot tell whether anything regressed; the report says why");
    return Exit::incomplete;
  }
  const std::size_t count = gate.regressed.size() + gate.broken.size();
  print_error("REGRESSION in " + counted(static_cast<std::int64_t>(count), "cell"));
  return Exit::check_failed;
}

}  // namespace

Exit run_compare(const Request& request) {
  const Strings& paths = request.operands;
  if (paths.size() != 2) throw UsageError("name two results files: pgconc compare OLD NEW");
  const std::optional<double> threshold =
      request.settings.parse("fail-on-regression", parse_threshold);
  const Output output(request, paths);
  const analysis::SavedResults before{paths[0], read_results(paths[0])};
  const analysis::SavedResults after{paths[1], read_results(paths[1])};

  report::ComparisonReport report{before, after, analysis::compare(before.results, after.results)};
  if (threshold) report.gate = analysis::check_regressions(report.comparison, *threshold);
  const bool written = output.write([&](report::Format format, const report::Terminal& terminal) {
    return report::render(report, format, terminal);
  });
  const Exit verdict = report.gate ? verdict_of(*report.gate) : Exit::done;
  return written ? verdict : Exit::incomplete;
}

}  // namespace pgconc::cli
