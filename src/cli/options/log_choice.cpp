#include "log_choice.hpp"

#include <fmt/core.h>

#include "pgconc/base/files.hpp"
#include "pgconc/base/units.hpp"

namespace pgconc::cli {

std::optional<bench::TransactionLogOptions> read_log(const Settings& settings) {
  if (!settings.flag("log")) {
    for (const char* option : {"log-prefix", "sampling-rate", "aggregate-interval"}) {
      if (settings.has(option)) settings.all(option).back().fail("this needs --log");
    }
    return std::nullopt;
  }
  if (settings.has("sampling-rate") && settings.has("aggregate-interval"))
    throw UsageError(
        "--aggregate-interval counts every transaction, so it takes no --sampling-rate");
  const auto share = [](const std::string& text) {
    const double number = to_number(trim(text)).value_or(0);
    if (!(number > 0 && number <= 1))
      throw UsageError(fmt::format("'{}' is not a number above 0 and at most 1", text));
    return number;
  };
  const auto seconds = [](const std::string& text) -> Duration {
    return std::chrono::seconds(parse_count(text, 1, INT32_MAX));
  };
  bench::TransactionLogOptions log;
  log.prefix = settings.path("log-prefix").value_or(log.prefix);
  log.sampling_rate = settings.parse("sampling-rate", share).value_or(1);
  log.interval = settings.parse("aggregate-interval", seconds);
  check_writable(log.prefix + ".PID");
  return log;
}

}  // namespace pgconc::cli
