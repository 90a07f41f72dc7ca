#include "task_choice.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "pgconc/base/files.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/workloads/catalogue.hpp"
#include "pgconc/workloads/setup_file.hpp"

namespace pgconc::cli {
namespace {

namespace fs = std::filesystem;
using workloads::SourceFile;
using workloads::TaskSource;

SourceFile read_file(const Given& given) {
  if (given.text == "-") {
    // Each variant asks for it, and it can be read only once.
    static const std::string input = read_text_file("/dev/stdin", script::largest_file);
    return {"stdin", input};
  }
  return {given.path(), read_text_file(given.path(), script::largest_file)};
}

SourceFile read_setup(const Given& given) {
  if (given.text != "-") workloads::refuse_archive(given.path());
  return read_file(given);
}

workloads::WeightedFile read_weighted(Given given) {
  const std::size_t at = given.text.rfind('@');
  std::error_code error;
  std::int64_t weight = 1;
  if (at != std::string::npos && !fs::exists(given.path(), error) &&
      (to_number(given.text.substr(at + 1)) ||
       fs::exists(fs::path(given.folder) / given.text.substr(0, at), error))) {
    weight = given.parse([at](const std::string& text) {
      return parse_count(text.substr(at + 1), 0, 1'000'000'000);
    });
    given.text.resize(at);
  }
  return {read_file(given), weight};
}

void add_named(const Given& item, std::vector<TaskSource>& tasks) {
  std::vector<TaskSource> found = ends_with(to_lower(item.text), ".sql")
                                      ? std::vector{users_task({{read_file(item)}})}
                                      : workloads::find_built_in(item.text);
  if (found.empty()) item.fail(unknown_name("task", item.text, workloads::known_names()));
  std::move(found.begin(), found.end(), std::back_inserter(tasks));
}

TaskSource read_mix(const std::vector<Given>& files) {
  std::vector<workloads::WeightedFile> scripts;
  std::int64_t total = 0;
  for (const Given& file : files) total += scripts.emplace_back(read_weighted(file)).weight;
  if (total == 0) files.back().fail("at least one script needs a weight above 0");
  return users_task(std::move(scripts));
}

/// Drops repeats, and calls a user's task by its paths where its short name is taken.
std::vector<TaskSource> distinct(const std::vector<TaskSource>& tasks) {
  std::vector<TaskSource> kept;
  for (TaskSource task : tasks) {
    const auto is_namesake = [&](const TaskSource& other) {
      return other.name == task.name && other.description != task.description;
    };
    if (!task.built_in && any_of(tasks, is_namesake)) task.name = task.description;
    const auto is_same = [&](const TaskSource& other) { return other.name == task.name; };
    if (none_of(kept, is_same)) kept.push_back(std::move(task));
  }
  return kept;
}

/// The mix of -f comes last. Without one, the name goes to the only script of --task.
void name_users_task(const OptionValues& settings, std::vector<TaskSource>& tasks) {
  const Given& given = settings.last(option::name);
  const auto is_users = [](const TaskSource& task) { return !task.built_in; };
  if (!settings.has(option::file) && count_if(tasks, is_users) != 1)
    given.fail("this names one mix of your own scripts; give them with -f");
  const std::string name = one_line(given.text);
  if (name.empty()) given.fail("the name is empty");
  TaskSource& named = *std::find_if(tasks.rbegin(), tasks.rend(), is_users);
  for (const TaskSource& task : tasks) {
    if (&task != &named && task.name == name)
      given.fail(fmt::format("another task is called '{}'", name));
  }
  named.name = name;
  named.is_named = true;
}

void attach_samples(const OptionValues& settings, TaskSource& task) {
  const auto load = [&](const std::string& path) {
    for (const Given& output : settings.all(option::output)) {
      if (std::error_code error; fs::equivalent(output.path(), path, error))
        output.fail(fmt::format("this would overwrite {}, which \\sample reads", path));
    }
    if (task.samples.count(path) == 0)
      task.samples.emplace(path, read_utf8_file(path, script::largest_samples));
    return std::make_shared<script::Samples>(path, task.samples[path]);
  };
  script::Symbols symbols;
  for (const workloads::WeightedFile& each : task.scripts)
    script::parse(each.file.name, each.file.text, symbols, load);
}

void attach_files(const OptionValues& settings, std::vector<TaskSource>& tasks) {
  const bool all_built_in = all_of(tasks, [](const TaskSource& task) { return task.built_in; });
  for (const auto& [option, member] :
       {std::pair(option::setup, &TaskSource::setup), {option::reset, &TaskSource::reset}}) {
    if (!settings.has(option)) continue;
    const Given& given = settings.last(option);
    if (settings.all(option).size() > 1) given.fail("give it once");
    if (all_built_in) given.fail("this is for your own scripts; name one with -f or --task");
    const SourceFile file = read_setup(given);
    for (TaskSource& task : tasks) {
      if (!task.built_in) task.*member = file;
    }
  }
  for (const Given& given : settings.all(option::check)) {
    const SourceFile file = read_file(given);
    for (TaskSource& task : tasks) task.checks.push_back(file);
  }
  for (const Given& given : settings.items(option::expect)) {
    for (TaskSource& task : tasks) task.expected.push_back(given.parse(option::expect.parse));
  }
}

}  // namespace

TaskSource users_task(std::vector<workloads::WeightedFile> scripts) {
  Strings stems;
  Strings paths;
  for (const workloads::WeightedFile& script : scripts) {
    stems.push_back(script.file.name == "-" ? "stdin" : fs::path(script.file.name).stem());
    paths.push_back(script.file.name +
                    (scripts.size() > 1 ? fmt::format("@{}", script.weight) : ""));
  }
  TaskSource task;
  task.name = join(stems, "+");
  task.description = join(paths, " + ");
  task.scripts = std::move(scripts);
  return task;
}

SourceFile read_event_file(const Given& path) {
  if (std::error_code error; !fs::exists(path.text, error))
    path.fail(fmt::format("'{}' is neither crash, failover nor a script's file", path.text));
  return read_file(path);
}

TaskSource read_event_script(const Given& path) {
  TaskSource task = users_task({{read_event_file(path)}});
  attach_samples({}, task);
  return task;
}

std::vector<TaskSource> choose_tasks(const OptionValues& settings) {
  std::vector<TaskSource> tasks;
  if (settings.has(option::app)) {
    tasks.push_back({results::application_name, settings.text(option::config).value_or("")});
    tasks.back().driver = results::application_name;
  }
  for (const Given& item : settings.items(option::task)) add_named(item, tasks);
  if (settings.has(option::file)) tasks.push_back(read_mix(settings.all(option::file)));
  tasks = tasks.empty() ? workloads::find_built_in(workloads::default_group) : distinct(tasks);
  if (settings.has(option::name)) name_users_task(settings, tasks);
  attach_files(settings, tasks);
  for (TaskSource& task : tasks) {
    if (!task.built_in) attach_samples(settings, task);
  }
  return tasks;
}

}  // namespace pgconc::cli
