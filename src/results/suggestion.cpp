#include "pgconc/results/suggestion.hpp"

#include <fmt/core.h>

#include "pgconc/base/list.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/plan/plan.hpp"

namespace pgconc::results {
namespace {

using plan::Axis;

/// By the name of an axis, or else of an option. An empty text leaves it out.
using OptionTexts = std::map<std::string, std::string>;

std::string time_text(double milliseconds) {
  return format_duration(from_seconds(milliseconds / 1000));
}

std::string list_text(const std::string& name, const std::vector<plan::AxisValue>& values) {
  const Axis& axis = plan::axis_named(name);
  if (values.size() > 1 && !axis.fallback.empty() && values == axis.parse(axis.fallback))
    return std::string(axis.fallback);
  Strings items;
  for (const plan::AxisValue& value : values) {
    items.push_back(axis.is(Axis::in_milliseconds) ? time_text(plan::to_number(value).value_or(0))
                                                   : as_item(plan::to_text(value)));
    if (items.back().empty() && axis.name == plan::set_prefix) items.back() = "''";
  }
  return join(items, ",");
}

/// Those that differ from the defaults.
OptionTexts options_of(const Cell& cell) {
  OptionTexts options;
  const plan::Conditions conditions = cell.conditions.essential();
  for (const auto& [axis, value] : conditions.values()) {
    if (!plan::axis_named(axis).is(Axis::has_no_option)) options[axis] = list_text(axis, {value});
  }
  options.emplace(plan::isolation_axis, cell.isolation);
  if (cell.scheduler == "threads" && cell.connections == plan::default_pool_size)
    options.erase("connections");
  if (cell.transactions > 1) options["transactions"] = std::to_string(*cell.transactions);
  if (cell.duration_ms) options["duration"] = time_text(*cell.duration_ms);
  if (cell.warmup_ms > 0) options["warmup"] = time_text(cell.warmup_ms);
  if (cell.max_tries > 0) options["max-tries"] = std::to_string(cell.max_tries);
  if (cell.deadline_ms) options["deadline"] = time_text(*cell.deadline_ms);
  return options;
}

OptionTexts options_of(const Suggestion& suggestion) {
  OptionTexts options;
  if (const std::optional<Baseline>& baseline = suggestion.baseline)
    options[baseline->axis] = list_text(baseline->axis, suggestion.values);
  if (suggestion.duration)
    options.insert({{"duration", format_duration(*suggestion.duration)}, {"transactions", ""}});
  if (suggestion.precision_percent)
    options["precision"] = fmt::format("{}%", *suggestion.precision_percent);
  if (const std::optional<Suggestion::Search>& search = suggestion.search) {
    options["tune"] = fmt::format("{}={}..{}", search->setting, search->low, search->high);
    options[std::string(plan::set_prefix) + search->setting] = "";
  }
  return options;
}

Strings option_words(const std::string& name, const std::string& text) {
  const Axis& axis = plan::axis_named(name);
  // The axis "define.n" comes from --define n=LIST.
  const std::size_t dot = name.find('.');
  const std::string option = axis.is(Axis::by_letter)
                                 ? split(axis.option.aliases, ',').front()
                                 : "--" + replace_all(name.substr(0, dot), "_", "-");
  if (axis.is(Axis::on_or_off)) return {option + "=" + text};
  return {option, dot == std::string::npos ? text : name.substr(dot + 1) + "=" + text};
}

/// Removes these options, each of which has a value.
void remove_options(Strings& words, const Strings& options) {
  for (auto word = words.begin(); word != words.end();)
    word = contains(options, *word) && word + 1 != words.end() ? words.erase(word, word + 2)
                                                               : word + 1;
}

}  // namespace

std::string command_line(const Results& results, const Cell& cell, const Suggestion& suggestion) {
  const TaskRecord* const task = results.task_of(cell);
  OptionTexts options = options_of(suggestion);
  if (options.empty() || task == nullptr || task->arguments.empty()) return {};
  options.merge(options_of(cell));
  Strings words = results.environment.target_arguments;
  const auto add = [&](const Strings& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  const auto tasks = options.extract(std::string(plan::task_axis));
  add(tasks ? option_words(tasks.key(), tasks.mapped()) : task->arguments);
  if (suggestion.baseline && suggestion.baseline->axis == plan::try_axis) {
    // A change is tried on the throwaway cluster, with new tables for each run.
    remove_options(words,
                   {"--dsn", "--admin-dsn", "--host", "--port", "--user", "--dbname", "--reset"});
    if (!cell.copy_from.empty()) words.insert(words.begin(), {"--copy-from", cell.copy_from});
    if (any_of(results.targets, [](const TargetRecord& target) { return !target.throwaway; }))
      words.insert(words.begin(), "--local");
  }
  for (const auto& [name, text] : options) {
    if (!text.empty()) add(option_words(name, text));
  }
  if (const std::optional<Baseline>& baseline = suggestion.baseline) {
    const bool is_word = plan::axis_named(baseline->axis).is(Axis::names_work);
    add({"--baseline",
         (is_word ? "" : plan::axis_label(baseline->axis) + "=") + plan::to_text(baseline->value)});
  }
  const std::size_t ranks = cell.runs.empty() ? 0 : cell.runs.front().ranks.size();
  std::string line = ranks > 0 ? fmt::format("mpirun -n {} pgconc", ranks) : "pgconc";
  for (const std::string& word : words) line += " " + shell_quoted(word);
  return line;
}

}  // namespace pgconc::results
