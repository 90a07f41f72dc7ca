#include <filesystem>

#include "../options/accept_file.hpp"
#include "../options/criteria.hpp"
#include "commands.hpp"
#include "output.hpp"
#include "pgconc/report/history.hpp"
#include "verdict.hpp"

namespace pgconc::cli {
namespace {

Exit report_one(const OptionValues& settings, const std::string& path, const Output& output) {
  results::Results results = read_results(path);
  if (!results.exploration) {
    settings.refuse({option::accept}, "it applies to the results of pgconc explore");
    output.allow_only({report::Format::junit});
  }
  if (settings.has(option::accept)) analysis::mark_accepted(results, read_accept_file(settings));
  const analysis::Criteria criteria = read_criteria(settings, results);
  analysis::assess(results, criteria);
  const Exit of_output = output.write(results);
  // To show results is to test nothing.
  if (criteria.requirements.empty() && !criteria.gate) return of_output;
  const Exit of_results = exit_for_results(results);
  return std::max({of_results, exit_for(criteria, results), of_output});
}

Exit report_trend(const OptionValues& settings, const Strings& paths, const Output& output) {
  settings.refuse({option::fail_on_regression, option::fail_on_latency, option::fail_on_unmatched,
                   option::baseline, option::require, option::accept},
                  "it applies to one file, not a trend");
  output.allow_only({});
  std::vector<analysis::SavedResults> files;
  for (const std::string& path : paths) files.push_back({path, read_results(path)});
  const analysis::Trend trend = analysis::trend_of(files);
  return output.write([&](report::Format format, const report::Terminal& terminal) {
    return report::render(trend, format, terminal);
  });
}

}  // namespace

Exit run_report(const Request& request) {
  Strings paths = request.operands;
  if (paths.empty()) {
    paths = {last_run_path()};
    std::error_code error;
    if (!std::filesystem::exists(paths.front(), error)) {
      throw UsageError("there is no last run to report; run pgconc first, or name a results file");
    }
  }
  const Output output(request, paths);
  return paths.size() == 1 ? report_one(request.settings, paths.front(), output)
                           : report_trend(request.settings, paths, output);
}

}  // namespace pgconc::cli
