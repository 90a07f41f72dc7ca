#include <filesystem>

#include "commands.hpp"
#include "output.hpp"

namespace pgconc::cli {

Exit run_report(const Request& request) {
  Strings paths = request.operands;
  if (paths.empty()) {
    paths = {last_run_path()};
    std::error_code error;
    if (!std::filesystem::exists(paths.front(), error)) {
      throw UsageError("there is no last run to report; run pgconc first, or name a results file");
    }
  }
  if (paths.size() > 1) throw UsageError("name one results file");
  const Output output(request.settings, paths);
  return output.write(read_results(paths.front())) ? Exit::done : Exit::incomplete;
}

}  // namespace pgconc::cli
