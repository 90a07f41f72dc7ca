#include <fmt/core.h>

#include "../options/config.hpp"
#include "../terminal/console.hpp"
#include "commands.hpp"
#include "pgconc/workloads/catalogue.hpp"

namespace pgconc::cli {
namespace {

std::string entry(const std::string& name, const std::string& description) {
  return fmt::format("  {:<35} {}\n", name, description);
}

std::string list_group(const std::string& group) {
  std::string text = fmt::format("--task {}{}\n", group,
                                 group == workloads::default_group ? " (the default)" : "");
  for (const workloads::TaskSource& task : workloads::find_built_in(group))
    text += entry(task.name, task.description);
  return text;
}

std::string list_all() {
  std::string text;
  for (const std::string& group : workloads::group_names()) text += list_group(group) + "\n";
  text += "--task NAME (in no group)\n";
  for (const workloads::TaskSource& task : workloads::built_in_tasks()) {
    if (task.groups.empty()) text += entry(task.name, task.description);
  }
  text += "\n--study\n";
  for (const Study& study : studies()) text += entry(study.name, study.description);
  return text + "\npgconc list NAME shows a task's SQL, or a study's options.\n";
}

std::string show_task(const workloads::TaskSource& task) {
  std::string text = fmt::format("-- {}: {}\n", task.name, task.description);
  for (const auto& [name, value] : task.settings)
    text += fmt::format("-- Runs with {} = {}.\n", name, value);
  for (const std::string& code : task.expected)
    text += fmt::format("-- SQLSTATE {} is an intended rollback.\n", code);
  for (const workloads::WeightedFile& script : task.scripts) {
    if (task.scripts.size() > 1)
      text += fmt::format("-- {} has weight {}.\n", script.file.name, script.weight);
  }
  for (const results::SourceFile& file : task.describe().files)
    text += fmt::format("\n-- {}\n{}", file.name, file.text);
  return text;
}

std::string show(const std::string& name) {
  if (contains(workloads::group_names(), to_lower(name))) return list_group(to_lower(name));
  const std::vector<workloads::TaskSource> tasks = workloads::find_built_in(name);
  const std::optional<Study> study = find_study(tasks.empty() ? to_lower(name) : tasks[0].name);
  if (tasks.empty() && !study)
    throw UsageError(
        unknown_name("task, group or study", name, with_studies(workloads::known_names())));
  if (!study) return show_task(tasks[0]);
  if (tasks.empty()) return std::string(study->text);
  // The study of the same name follows as comments, so that the whole is still SQL.
  return fmt::format("{}\n-- The study {}:\n-- {}\n", show_task(tasks[0]), study->name,
                     replace_all(trim(study->text), "\n", "\n-- "));
}

}  // namespace

Exit run_list(const Request& request) {
  print_result(request.operands.empty() ? list_all() : show(request.operands.front()));
  return Exit::done;
}

}  // namespace pgconc::cli
