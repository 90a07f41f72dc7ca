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

std::string config_text(const Benchmark& benchmark, const std::string& name, const LoggedMix& mix) {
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
  const std::int64_t clients = mix.traffic.clients(mix.share);
  text += fmt::format("]\n\n# {}\nclients = {}\n",
                      clients == mix.traffic.peak_sessions()
                          ? "The most sessions that the log shows at work together."
                          : "Enough for transactions to overlap as they would at this rate.",
                      clients);
  if (benchmark.rate) {
    const double rate = std::clamp(*benchmark.rate, 0.001, 1e8);
    const bool has_bursts = mix.traffic.busy_seconds() < mix.traffic.seconds();
    text += fmt::format(
        "# The log's transactions a second{}. For twice the traffic, run with --rate {}.\n"
        "# With --rate 0, the clients go as fast as they can.\nrate = {}\n",
        has_bursts ? ", within its bursts" : "", 2 * rate, rate);
  }
  text += fmt::format("duration = \"{}s\"\n", run_seconds(benchmark.rate));
  const history::SettingValues settings = mix.settings.shared();
  if (!settings.empty()) text += "\n# What the log's sessions set.\n[set]\n";
  for (const auto& [setting, value] : settings) {
    const bool is_bare =
        setting.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
    text += fmt::format("{} = {}\n", is_bare ? setting : toml_string(setting), toml_string(value));
  }
  return text;
}

void name_dump(Benchmark& benchmark, const std::string& option, const std::string& path) {
  for (File& file : benchmark.files) {
    if (file.name != config_name) continue;
    file.text.insert(file.text.find("\n\n"), fmt::format("\n{} = {}", option, toml_string(path)));
  }
}

}  // namespace pgconc::import
