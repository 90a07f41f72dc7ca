#include "scripts.hpp"

#include <fmt/core.h>

#include "../tables/change_log.hpp"
#include "stage.hpp"

namespace pgconc::explore {
namespace {

Catalog catalog_for(const Place& place, db::Session& session) {
  make_observer(session, place);
  return read_catalog(session);
}

/// The lines that set its variables, and its "-- given:" statements. Empty if it has none of those.
std::string given_part(const Program& program) {
  using Kind = script::Command::Kind;
  const std::vector<script::Command>& commands = program.script().commands;
  // The first command that is SQL, or the \if around that.
  auto first = commands.begin();
  for (std::size_t i = 0, reach = 0; i < commands.size(); ++i) {
    if (i >= reach) first = commands.begin() + static_cast<std::ptrdiff_t>(i);
    if (commands[i].kind == Kind::sql || commands[i].kind == Kind::start_pipeline) break;
    reach = std::max(reach, commands[i].target);
  }
  Strings lines = split(program.file().text, '\n');
  std::string statements;
  for (const std::string& line : lines) {
    if (const std::string sql = comment_value(line, "given"); !sql.empty())
      statements += sql + (ends_with(sql, ";") ? "\n" : "\n;\n");
  }
  if (statements.empty()) return {};
  lines.resize(first->location.line - 1);
  return join(lines, "\n") + "\n" + statements;
}

}  // namespace

Scripts::Scripts(const Question& asked, const Place& place, db::Session&& session)
    : Mix(catalog_for(place, session)),
      question(asked),
      sequences(session, catalog, most_transactions) {
  shows_values = question.shows_values;
  for (const auto& entry : question.variables) variables.push_back(plan::to_text(entry.second));
  workloads::TaskSource source = question.task.source;
  // A built-in task's own checks are made for whole runs, and read whole tables.
  if (source.built_in) source.checks.erase(source.checks.begin());
  source.built_in = source.by_index = false;
  source.damage.reset();
  if (!source.checks.empty()) checker = &add_task(source);
}

const workloads::Task& Scripts::add_task(const workloads::TaskSource& source) {
  std::set<std::string> defined;
  for (const auto& entry : question.variables) defined.insert(entry.first);
  return tasks_.emplace_back(source, defined);
}

const workloads::Task& Scripts::add_task_like(const Program& original, const std::string& text) {
  const workloads::TaskSource& all = original.task->source;
  workloads::TaskSource source{all.name};
  source.scripts = {{{original.file().name, text}}};
  source.expected = all.expected;
  for (const script::Samples* samples : original.samples)
    source.samples.insert(*all.samples.find(samples->name()));
  return add_task(source);
}

std::size_t Scripts::add_program(Program program) {
  const std::size_t number = programs_.size();
  Program& added = programs_.emplace_back(std::move(program));
  operations.push_back(&added);
  const std::string text = added.role == Program::Use::script ? given_part(added) : "";
  if (text.empty()) return number;
  try {
    added.given = add_program({add_task_like(added, text), 0, catalog, Program::Use::given});
    if (added.obstacle.empty()) added.obstacle = operation(*added.given).obstacle;
  } catch (const UsageError& error) {
    added.obstacle = std::string("its \"given\" lines cannot be read: ") + error.what();
  }
  return number;
}

std::size_t Scripts::add_script(std::size_t index) {
  return add_program({question.task, index, catalog, Program::Use::script});
}

std::size_t Scripts::add_version(std::size_t original, const std::string& text,
                                 const UniqueKey& index) {
  Program version(add_task_like(program(original), text), 0, catalog, Program::Use::script);
  version.name = program(original).name;
  version.position = program(original).position;
  version.index = index;
  return add_program(std::move(version));
}

std::size_t Scripts::add_migration(const workloads::Task& task) {
  Program own(task, 0, catalog, Program::Use::migration);
  own.position = SIZE_MAX;
  migration = add_program(std::move(own));
  return *migration;
}

std::array<std::string, 2> Scripts::readying(const Trial& trial, std::size_t connection) const {
  const OperationFacts& own = operation(trial, connection);
  const bool is_in_order = trial.purpose == Trial::Purpose::check;
  Strings calls = sequences.rewinding(own.footprint.sequences,
                                      is_in_order ? std::nullopt : std::optional(connection));
  if (own.draws_in_sql || own.footprint.is_opaque)
    calls.push_back(
        fmt::format("setseed({})", FocusedDraws(trial.focus, trial.picks[connection]).seed()));
  const std::string& level = plan::isolation_levels()[trial.members[connection].level];
  return {fmt::format("SET default_transaction_isolation = '{}';", plan::isolation_words(level)),
          calls.empty() ? "" : "SELECT " + join(calls, ", ")};
}

std::string Scripts::preamble(const Trial& trial, std::size_t connection) const {
  const auto [setting, query] = readying(trial, connection);
  return query.empty() ? setting : setting + " " + query;
}

Strings Scripts::setup() const {
  Footprint all;
  for (const Program& each : programs_) all.add(each.footprint);
  return sequences.enlarging(all.sequences);
}

}  // namespace pgconc::explore
