#include <fmt/core.h>

#include "../model/value_formats.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

/// The machine, the command, and each target with its settings.
Table environment_table(const results::Results& results) {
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
  for (const results::Cell& cell : results.cells) {
    if (!cell.runs.empty()) add_once(transports, cell.transport);
  }
  add("transport", text_field(join(transports, ", ")));
  for (const results::TargetRecord& target : results.targets) {
    add("target", text_field(describe_target(target)));
    add("data", text_field(target.data));
    for (const auto& [name, value] : target.settings) {
      add(name, text_field(value.empty() ? "''" : value));
    }
  }
  return table;
}

void add_environment(Report& report) {
  report.add_folded("Environment").blocks = {environment_table(report.results)};
}

void add_sql(Report& report) {
  Section& section = report.add_folded("SQL");
  for (const results::TaskRecord& task : report.results.tasks) {
    Strings files;
    for (const results::SourceFile& file : task.files) {
      files.push_back(fmt::format("-- {}\n{}", file.name, trim(file.text)));
    }
    const std::string title =
        task.description.empty() ? task.name : fmt::format("{}: {}", task.name, task.description);
    section.add(Listing{title, join(files, "\n\n")});
  }
}

}  // namespace

const SectionKind sql_section{has_cells, /*summary=*/nullptr, /*text=*/nullptr, add_sql};

const SectionKind environment_section{
    [](const Matrix& matrix) { return has_cells(matrix) || !matrix.results.anomalies.empty(); },
    /*summary=*/nullptr, /*text=*/nullptr, add_environment, add_environment};

}  // namespace pgconc::report
