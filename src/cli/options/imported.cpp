#include "imported.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "pgconc/import/import.hpp"

namespace pgconc::cli {
namespace {

std::vector<import::OmittedOperation> untested_by_config(const OptionValues& settings) {
  if (!settings.has(option::config) || !settings.has(option::file)) return {};
  const Given& script = settings.all(option::file).front();
  return script.is_typed() ? std::vector<import::OmittedOperation>()
                           : import::read_left_out(script.folder);
}

}  // namespace

std::vector<LeftOut> left_out_by_import(const OptionValues& settings) {
  std::vector<LeftOut> left_out;
  for (const import::OmittedOperation& each : untested_by_config(settings)) {
    const std::string count =
        each.transactions > 0 ? " (" + counted(each.transactions, "transaction") + ")" : "";
    left_out.push_back(
        {each.name, fmt::format("import left it out{}: such transactions {}", count, each.reason)});
  }
  return left_out;
}

std::optional<std::string> note_of_left_out(const OptionValues& settings) {
  const std::vector<import::OmittedOperation> untested = untested_by_config(settings);
  if (untested.empty()) return std::nullopt;
  std::int64_t missing = 0;
  for (const import::OmittedOperation& each : untested) missing += each.transactions;
  std::int64_t all = missing;
  for (const Given& script : settings.all(option::file)) {
    const std::int64_t weight = to_integer(split(script.text, '@').back()).value_or(1);
    all += std::clamp<std::int64_t>(weight, 0, 1'000'000'000);
  }
  const std::string list =
      std::filesystem::path(settings.all(option::file).front().folder) / import::left_out_name;
  if (missing == 0)
    return fmt::format("this may be only part of the application's load; {} says why", list);
  return fmt::format(
      "this is only part of the application's load: import left out {} of {}. {} lists them",
      with_commas(static_cast<double>(missing)), counted(all, "transaction"), list);
}

std::optional<std::string> first_imported_script(const bench::Job& job) {
  for (const workloads::Task& task : job.tasks) {
    for (const auto& [file, weight] : task.source.scripts) {
      if (!task.source.built_in && import::is_imported(file.name, file.text)) return file.name;
    }
  }
  for (const auto& [name, event] : job.event_scripts) {
    if (import::is_imported(name, event.file().text)) return name;
  }
  return std::nullopt;
}

}  // namespace pgconc::cli
