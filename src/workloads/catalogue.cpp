#include "pgconc/workloads/catalogue.hpp"

#include <toml++/toml.h>

#include <filesystem>

#include "sql_files.hpp"

namespace pgconc::workloads {
namespace {

namespace fs = std::filesystem;

SourceFile file(const fs::path& folder, const std::string& name) {
  const std::string path = (folder / name).lexically_normal();
  const auto found = sql_files().find(path);
  if (found == sql_files().end()) throw std::logic_error("sql/" + path + " is missing");
  return {"sql/" + path, std::string(found->second)};
}

Strings texts(toml::node_view<const toml::node> list) {
  Strings items;
  if (const toml::array* array = list.as_array()) {
    for (const toml::node& item : *array) items.push_back(item.value<std::string>().value());
  }
  return items;
}

TaskSource read_task(const fs::path& folder, const toml::table& table) {
  TaskSource task;
  task.name = folder.filename();
  task.description = table["description"].value<std::string>().value();
  task.groups = texts(table["groups"]);
  task.built_in = true;
  if (const toml::table* weights = table["scripts"].as_table()) {
    for (const auto& [name, weight] : *weights) {
      task.scripts.push_back(
          {file(folder, std::string(name.str())), weight.value<std::int64_t>().value()});
    }
  } else {
    task.scripts.push_back({file(folder, "script.sql")});
  }
  for (const std::string& style : texts(table["styles"])) {
    task.styled[plan::parse_style(style)] = file(folder, style + ".sql");
  }
  for (const LargeTables* large : all_large_tables()) {
    if (table["large_tables"] == large->group) task.large_tables = large;
  }
  task.driver = table["driver"].value_or("");
  task.setup = file(folder, table["setup"].value_or<std::string>("setup.sql"));
  task.checks = {file(folder, table["check"].value_or<std::string>("check.sql"))};
  if (const auto name = table["final_check"].value<std::string>()) {
    task.final_check = file(folder, *name);
  }
  task.expected = texts(table["expect"]);
  task.by_index = table["by_index"].value_or(false);
  if (task.by_index) task.settings["enable_seqscan"] = "off";
  if (const auto hot = table["hot_rows"]) {
    task.hot_rows = {hot["count"] == "scale" ? 0 : hot["count"].value<std::int64_t>().value(),
                     hot["round_trips"].value<std::int64_t>().value()};
  }
  task.indexed_task = table["indexed_task"].value_or<std::string>("");
  if (const auto damage = table["damage"]) {
    task.damage = {damage["name"].value<std::string>().value(),
                   file(folder, damage["count"].value_or<std::string>("damage.sql")),
                   texts(damage["permitted_at"])};
  }
  return task;
}

std::vector<TaskSource> read_tasks() {
  std::multimap<std::int64_t, TaskSource> ordered;
  for (const auto& [path, text] : sql_files()) {
    if (!starts_with(path, "tasks/") || !ends_with(path, "/task.toml")) continue;
    const toml::table table = toml::parse(text, path);
    ordered.emplace(table["order"].value<std::int64_t>().value(),
                    read_task(fs::path(path).parent_path(), table));
  }
  std::vector<TaskSource> tasks;
  for (auto& entry : ordered) tasks.push_back(std::move(entry.second));
  return tasks;
}

}  // namespace

const std::vector<TaskSource>& built_in_tasks() {
  static const std::vector<TaskSource> tasks = read_tasks();
  return tasks;
}

Strings group_names() {
  Strings names;
  for (const TaskSource& task : built_in_tasks()) {
    for (const std::string& group : task.groups) add_once(names, group);
  }
  return names;
}

Strings known_names() {
  Strings names = group_names();
  for (const TaskSource& task : built_in_tasks()) names.push_back(task.name);
  return names;
}

std::vector<TaskSource> find_built_in(std::string_view name) {
  const std::string wanted = replace_all(to_lower(name), "-", "_");
  std::vector<TaskSource> found;
  for (const TaskSource& task : built_in_tasks()) {
    if (task.name == wanted || contains(task.groups, wanted)) found.push_back(task);
  }
  return found;
}

}  // namespace pgconc::workloads
