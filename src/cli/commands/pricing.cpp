#include "pricing.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "../options/config.hpp"
#include "../options/data_choice.hpp"
#include "../terminal/console.hpp"
#include "output.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/results/exploration.hpp"
#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::cli {
namespace {

namespace fs = std::filesystem;
using results::Choice;

/// The user's own load, or else one under which the levels differ.
OptionValues load_of(const OptionValues& given) {
  OptionValues load;
  for (const Option& option : options_of(in::benchmark)) {
    for (const Given& value : given.all(option)) {
      if (option.is(option::shapes_load)) load.add(option, value);
    }
  }
  if (!load.has(option::threads) && !load.has(option::clients)) load.add(option::clients, "16");
  if (!load.has(option::transactions) && !load.has(option::duration))
    load.add(option::duration, "2s");
  return load;
}

bool has_load_from_config(const Request& request) {
  return request.settings.has(option::load) && !request.settings.last(option::load).is_typed();
}

std::string command_of(const Request& request, const Strings& words) {
  Strings all = server_arguments(request);
  // The config file among the words has it.
  if (has_load_from_config(request)) {
    const auto load = std::find(all.begin(), all.end(), option::load.dashed());
    all.erase(load, load + 2);
  }
  all.insert(all.end(), words.begin(), words.end());
  std::transform(all.begin(), all.end(), all.begin(), shell_quoted);
  return "pgconc " + join(all, " ");
}

Strings words_for(const OptionValues& given, const results::TaskRecord& task,
                  const std::vector<Choice>& choices, bool is_only_task) {
  Strings words;
  const auto add = [&](const Option& option, const std::string& text) {
    words.insert(words.end(), {option.dashed(), text});
  };
  const std::vector<Option> options = options_of(in::benchmark);
  const auto is_typed_task = [&](const Option& option) {
    return option.is(option::names_task) && given.has(option) && given.last(option).is_typed();
  };
  const std::optional<std::string> config = given.path(option::config);
  if (config) add(option::config, *config);
  if (!config || !is_only_task || any_of(options, is_typed_task))
    words.insert(words.end(), task.arguments.begin(), task.arguments.end());
  const OptionValues load = load_of(given);
  for (const Option& option : options) {
    for (const Given& value : load.all(option)) {
      if (value.is_typed()) add(option, value.text);
    }
  }
  Strings levels;
  for (const Choice& choice : choices) levels.push_back(choice.isolation);
  add(option::isolation, join(levels, ","));
  for (const auto& [script, level] : choices.front().levels)
    add(option::level, script + "=" + level);
  return words;
}

/// The files of one plan, by their paths below its folder.
class PlanFiles {
 public:
  PlanFiles(const Request& request, const workloads::Task& task, const std::vector<Choice>& choices)
      : task_(task) {
    const workloads::TaskSource& source = task.source;
    const bool needs_files = !source.built_in || any_of(choices, [](const Choice& choice) {
      return !choice.fixes.empty();
    });
    Request plan{load_of(request.unchecked)};
    if (has_load_from_config(request))
      plan.settings.add(option::load, fs::absolute(request.settings.last(option::load).path()));
    if (needs_files) {
      plan.settings.add(option::name, source.name);
      if (source.setup) plan.settings.add(option::setup, path_of(*source.setup));
      for (const auto& [name, value] : source.settings)
        plan.settings.add(option::set, name + "=" + value);
      if (source.reset) plan.settings.add(option::reset, path_of(*source.reset));
    } else {
      plan.settings.add(option::task, source.name);
    }
    for (std::size_t i = needs_files ? 0 : 1; i < source.checks.size(); ++i)
      plan.settings.add(option::check, path_of(source.checks[i]));
    for (const std::string& sqlstate : source.expected) plan.settings.add(option::expect, sqlstate);
    if (choices.size() > 1) plan.settings.add(option::baseline, "variant=" + choices.back().name);
    for (const Choice& choice : choices) {
      OptionValues& own = plan.variants.emplace_back(Request::Variant{choice.name}).settings;
      own.add(option::isolation, choice.isolation);
      for (const auto& [script, level] : choice.levels)
        own.add(option::level, script + "=" + level);
      for (std::size_t i = 0; needs_files && i < source.scripts.size(); ++i)
        own.add(option::file,
                fmt::format("{}@{}", script_path(i, choice), source.scripts[i].weight));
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
    const auto* fix =
        first_where(choice.fixes, [&](const auto& each) { return each.script == name; });
    if (fix == nullptr) return path_of(file, name + ".sql");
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
  const workloads::Task& task = *first_where(
      job.tasks, [&](const auto& each) { return each.source.name == exploration.task; });
  const results::TaskRecord described = task.source.describe();
  std::vector<Choice> choices = exploration.choices;
  // Large tables are made by pgconc's own code, which a script on disk cannot call for.
  if (task.source.large_tables != nullptr)
    erase_if(choices, [](const Choice& choice) { return !choice.fixes.empty(); });
  if (choices.empty() || described.arguments.empty()) return;
  const bool differ_in_level_alone = all_of(choices, [&](const Choice& choice) {
    return choice.fixes.empty() && choice.levels == choices.front().levels;
  });
  try {
    exploration.command = command_of(
        request, differ_in_level_alone
                     ? words_for(request.unchecked, described, choices, job.tasks.size() == 1)
                     : Strings{option::config.dashed(), PlanFiles(request, task, choices).write()});
  } catch (const RunError& error) {
    print_warning(
        std::string("cannot write the config file that compares the cost of these levels: ") +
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
