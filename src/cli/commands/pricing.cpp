#include "pricing.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "../options/config.hpp"
#include "../options/data_choice.hpp"
#include "../options/options.hpp"
#include "../options/target_choice.hpp"
#include "../terminal/console.hpp"
#include "output.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/results/exploration.hpp"
#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::cli {
namespace {

namespace fs = std::filesystem;
using results::Choice;

/// Those that say what runs. The task says them better, since it may be one of several.
constexpr std::string_view task_options[] = {"task",  "file",  "name",  "setup",
                                             "reset", "check", "expect"};
/// Those that the choices replace, that stay on the command line, or that were for the search.
constexpr std::string_view other_options[] = {
    "isolation", "level", "require",   "seed",   "baseline", "at",     "tune",    "config",
    "study",     "load",  "copy-from", "schema", "local",    "pg-bin", "data-dir"};

bool is_carried(const std::string& name) {
  return !contains(other_options, name) && !contains(task_options, name) &&
         !contains(target_options(), name) && !contains(output_options(), name);
}

void set(Settings& settings, const std::string& name, const std::string& text) {
  settings.add(name, {text, "--" + name, ""});
}

/// The user's own load, or else one under which the levels differ.
Settings load_of(const Settings& given) {
  Settings load;
  for (const std::string& name : benchmark_options()) {
    for (const Given& value : given.all(name)) {
      if (is_carried(name)) load.add(name, value);
    }
  }
  if (!load.has("threads") && !load.has("clients")) set(load, "clients", "16");
  if (!load.has("transactions") && !load.has("duration")) set(load, "duration", "2s");
  return load;
}

std::string command_of(const Request& request, const Strings& words) {
  Strings all = target_arguments(request.settings);
  const Strings data = data_arguments(request);
  all.insert(all.end(), data.begin(), data.end());
  all.insert(all.end(), words.begin(), words.end());
  std::transform(all.begin(), all.end(), all.begin(), shell_quoted);
  return "pgconc " + join(all, " ");
}

Strings words_for(const Settings& given, const results::TaskRecord& task,
                  const std::vector<Choice>& choices, bool is_only_task) {
  Strings words;
  const auto add = [&](const std::string& name, const std::string& text) {
    words.push_back("--" + name);
    if (!find_option(name)->value.empty()) words.push_back(text);
  };
  const auto is_typed = [&](std::string_view name) {
    return given.has(std::string(name)) &&
           starts_with(given.all(std::string(name)).back().origin, "--");
  };
  const std::optional<std::string> config = given.path("config");
  if (config) add("config", *config);
  if (!config || !is_only_task ||
      std::any_of(std::begin(task_options), std::end(task_options), is_typed))
    words.insert(words.end(), task.arguments.begin(), task.arguments.end());
  const Settings load = load_of(given);
  for (const std::string& name : benchmark_options()) {
    for (const Given& value : load.all(name)) {
      if (value.origin == "--" + name) add(name, value.text);
    }
  }
  Strings levels;
  for (const Choice& choice : choices) levels.push_back(choice.isolation);
  add("isolation", join(levels, ","));
  for (const auto& [script, level] : choices.front().levels) add("level", script + "=" + level);
  return words;
}

/// The files of one plan, by their paths below its folder.
class PlanFiles {
 public:
  PlanFiles(const Settings& given, const workloads::Task& task, const std::vector<Choice>& choices)
      : task_(task) {
    const workloads::TaskSource& source = task.source;
    const bool needs_files =
        !source.built_in || std::any_of(choices.begin(), choices.end(),
                                        [](const Choice& choice) { return !choice.fixes.empty(); });
    Request plan{load_of(given)};
    if (needs_files) {
      set(plan.settings, "name", source.name);
      if (source.setup) set(plan.settings, "setup", path_of(*source.setup));
      for (const auto& [name, value] : source.settings)
        set(plan.settings, "set", name + "=" + value);
      if (source.reset) set(plan.settings, "reset", path_of(*source.reset));
    } else {
      set(plan.settings, "task", source.name);
    }
    for (std::size_t i = needs_files ? 0 : 1; i < source.checks.size(); ++i)
      set(plan.settings, "check", path_of(source.checks[i]));
    for (const std::string& sqlstate : source.expected) set(plan.settings, "expect", sqlstate);
    if (choices.size() > 1) set(plan.settings, "baseline", "variant=" + choices.back().name);
    for (const Choice& choice : choices) {
      Settings& own = plan.variants.emplace_back(Request::Variant{choice.name}).settings;
      set(own, "isolation", choice.isolation);
      for (const auto& [script, level] : choice.levels) set(own, "level", script + "=" + level);
      for (std::size_t i = 0; needs_files && i < source.scripts.size(); ++i)
        set(own, "file", fmt::format("{}@{}", script_path(i, choice), source.scripts[i].weight));
    }
    files_["plan.toml"] = config_text(plan);
  }

  /// Returns the config file's path. The same plan always gets the same folder.
  std::string write() const {
    std::string all;
    for (const auto& [name, text] : files_) all += name + text;
    const fs::path folder =
        fs::path(last_run_path()).parent_path() /
        fmt::format("choices-{:08x}", std::hash<std::string>()(all) & UINT32_MAX);
    for (const auto& [name, text] : files_) {
      for (const fs::path& each : {folder.parent_path(), folder, (folder / name).parent_path()})
        create_private_folder(each);
      write_private(folder / name, text);
    }
    return folder / "plan.toml";
  }

 private:
  /// A built-in task's files are nowhere on disk.
  std::string path_of(const results::SourceFile& file, const std::string& name = "") {
    if (!task_.source.built_in || !starts_with(file.name, "sql/")) return fs::absolute(file.name);
    return files_.emplace(name.empty() ? fs::path(file.name).filename().string() : name, file.text)
        .first->first;
  }

  std::string script_path(std::size_t script, const Choice& choice) {
    const results::SourceFile& file = task_.source.scripts[script].file;
    const std::string name = workloads::script_name(task_, script);
    const auto fix = std::find_if(choice.fixes.begin(), choice.fixes.end(),
                                  [&](const results::Fix& each) { return each.script == name; });
    if (fix == choice.fixes.end()) return path_of(file, name + ".sql");
    // The values that it samples stay where they are.
    Strings lines = split(fix->text, '\n');
    auto line = lines.begin();
    for (const script::Command& command : task_.scripts[script].commands) {
      if (!command.samples) continue;
      line = std::find_if(line, lines.end(), [](const std::string& text) {
        return starts_with(to_lower(trim(text)), "\\sample");
      });
      if (line != lines.end())
        *line++ = "\\sample " + fs::absolute(command.samples->name()).string();
    }
    return files_.emplace(choice.name + "/" + name + ".sql", join(lines, "\n")).first->first;
  }

  const workloads::Task& task_;
  std::map<std::string, std::string> files_;
};

void add_command(const Request& request, const bench::Job& job, results::Exploration& exploration) {
  const workloads::Task& task =
      *std::find_if(job.tasks.begin(), job.tasks.end(),
                    [&](const auto& each) { return each.source.name == exploration.task; });
  const results::TaskRecord described = task.source.describe();
  std::vector<Choice> choices = exploration.choices;
  // Large tables are made by pgconc's own code, which a script on disk cannot call for.
  if (task.source.large_tables != nullptr) {
    choices.erase(std::remove_if(choices.begin(), choices.end(),
                                 [](const Choice& choice) { return !choice.fixes.empty(); }),
                  choices.end());
  }
  if (choices.empty() || described.arguments.empty()) return;
  const bool differ_in_level_alone =
      std::all_of(choices.begin(), choices.end(), [&](const Choice& choice) {
        return choice.fixes.empty() && choice.levels == choices.front().levels;
      });
  try {
    exploration.command = command_of(
        request, differ_in_level_alone
                     ? words_for(request.settings, described, choices, job.tasks.size() == 1)
                     : Strings{"--config", PlanFiles(request.settings, task, choices).write()});
  } catch (const RunError& error) {
    print_warning(std::string("cannot write the plan that benchmarks the choices: ") +
                  error.what());
  }
}

}  // namespace

void add_pricing_commands(const Request& request, const bench::Job& job,
                          results::Results& results) {
  if (results.exploration) add_command(request, job, *results.exploration);
  for (const auto& each : results.further_explorations) add_command(request, job, *each);
}

}  // namespace pgconc::cli
