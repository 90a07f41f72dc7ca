#include "sections.hpp"

namespace pgconc::report {

Blocks environment_table(const results::Results& results) {
  Table table{"", {{"name"}, {"value"}}};
  const auto add = [&](std::string name, Field value) {
    if (!value.text.empty()) table.rows.push_back({text_field(std::move(name)), std::move(value)});
  };
  const results::Environment& environment = results.environment;
  add("pgconc", text_field(environment.version));
  add("started", text_field(environment.started));
  add("command", text_field(environment.command));
  // As text, since a spreadsheet would round its last digits.
  add("seed", text_field(std::to_string(environment.seed)));
  add("repetitions", count_field(environment.repetitions));
  add("host", text_field(environment.host));
  add("system", text_field(environment.system));
  add("cpu", text_field(environment.cpu));
  add("cores", count_field(environment.cores));
  add("memory MB", count_field(environment.memory_mb));
  add("libpq", text_field(environment.libpq));
  Strings transports;
  for (const Cell& cell : results.cells) {
    if (!cell.runs.empty()) add_once(transports, cell.transport);
  }
  add("transport", text_field(join(transports, ", ")));
  for (const results::TargetRecord& target : results.targets) {
    add("target", text_field(describe_target(target)));
    add("data", text_field(target.data));
    for (const auto& [name, value] : target.settings)
      add(name, text_field(value.empty() ? "''" : value));
  }
  return {table};
}

Blocks sql_listings(const results::Results& results) {
  const auto listed = [](auto& file) {
    return "-- " + file.name + "\n" + std::string(trim(file.text));
  };
  return mapped(results.tasks, [&](const results::TaskRecord& task) -> Block {
    return Listing{join_given({task.name, task.description}, ": "),
                   join(mapped(task.files, listed), "\n\n")};
  });
}

}  // namespace pgconc::report
