#include <fmt/core.h>
#include <toml++/toml.h>

#include <cmath>
#include <sstream>

#include "names.hpp"
#include "script_text.hpp"

namespace pgconc::import {
namespace {

std::string toml_string(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

/// Short, but with some hundreds of transactions where that takes no more than ten seconds.
int run_seconds(std::optional<double> rate) {
  return static_cast<int>(std::clamp(std::ceil(300 / rate.value_or(1000)), 3.0, 10.0));
}

}  // namespace

std::string config_text(const Benchmark& benchmark, const std::string& name,
                        const std::optional<std::string>& search_path) {
  std::string text = fmt::format(
      "# Written by pgconc import. The .csv files hold real values from the log.\n"
      "name = {}\n\n"
      "# Each weight is the number of such transactions in the log.\n"
      "file = [\n",
      toml_string(plain_name(name)));
  for (const Benchmark::Share& script : benchmark.scripts) {
    const std::int64_t weight = std::min<std::int64_t>(script.transactions, 1'000'000'000);
    text += fmt::format("  {},\n", toml_string(fmt::format("{}@{}", script.name, weight)));
  }
  text +=
      fmt::format("]\n\n# The most sessions that the log shows at work together.\nclients = {}\n",
                  benchmark.clients);
  if (benchmark.rate) {
    text += fmt::format(
        "# The log's transactions a second. For twice the traffic, run with --rate {}.\n"
        "# Without this line, the clients go as fast as they can.\nrate = {}\n",
        2 * *benchmark.rate, *benchmark.rate);
  }
  text += fmt::format("duration = \"{}s\"\n", run_seconds(benchmark.rate));
  if (search_path) text += fmt::format("\n[set]\nsearch_path = {}\n", toml_string(*search_path));
  return text;
}

}  // namespace pgconc::import
