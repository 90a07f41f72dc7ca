#include "examples.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "../../model/labels.hpp"
#include "../../model/value_formats.hpp"
#include "pgconc/report/printable.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::report {
namespace {

using results::CounterExample;
using results::Departure;
using results::ExploredStep;

/// A longer statement loses its middle.
constexpr std::size_t most_lines = 4;

std::string place_of(const ExploredStep& step) {
  return fmt::format("{}:{}", std::filesystem::path(step.file).filename().string(), step.line);
}

bool has_same_steps(const CounterExample& a, const CounterExample& b) {
  const auto is_same = [](const ExploredStep& x, const ExploredStep& y) {
    return std::tie(x.connection, x.file, x.line) == std::tie(y.connection, y.file, y.line);
  };
  return a.name == b.name &&
         std::equal(a.steps.begin(), a.steps.end(), b.steps.begin(), b.steps.end(), is_same);
}

bool is_at_fault(const CounterExample& example, std::int64_t number) {
  return contains(example.at_fault, number) ||
         std::any_of(example.departures.begin(), example.departures.end(),
                     [&](const Departure& departure) { return departure.step == number; });
}

/// Empty where it only repeats the statement, as COMMIT does.
std::string outcome_of(const ExploredStep& step) {
  if (step.error) return "ERROR " + *step.error;
  const std::string returned = step.returned.value_or("");
  const bool is_bare_tag = std::all_of(returned.begin(), returned.end(),
                                       [](char c) { return c == ' ' || (c >= 'A' && c <= 'Z'); });
  return is_bare_tag && returned != "NULL" ? "" : returned;
}

/// Lines of at most `width` characters, even where a word is longer.
Strings lines_of(const std::string& text, std::size_t width) {
  Strings lines = wrap(shortened(one_line(text), most_lines * width * 9 / 10), width);
  for (std::string& line : lines) line = shortened(line, width);
  return lines;
}

std::string difference_in(const CounterExample& example, const Departure& departure) {
  if (departure.table) {
    return fmt::format("{} would end with {}, and not with {}", *departure.table,
                       departure.expected.value_or(""), departure.found);
  }
  const std::int64_t number = departure.step.value_or(0);
  if (!departure.expected) return fmt::format("step {} would not be committed", number);
  const ExploredStep* const step = step_numbered(example, number);
  const bool is_shown = step != nullptr && step->returned == departure.found;
  return fmt::format("step {} would return {}{}", number, *departure.expected,
                     is_shown ? "" : ", and not " + departure.found);
}

}  // namespace

std::string in_a_list(Strings items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string name_of(const CounterExample& example) {
  return example.name.value_or("anomaly");
}

const ExploredStep* step_numbered(const CounterExample& example, std::int64_t number) {
  const auto index = static_cast<std::size_t>(number) - 1;
  return index < example.steps.size() ? &example.steps[index] : nullptr;
}

std::vector<ShownExample> distinct_examples(const results::Exploration& exploration) {
  using Level = results::ExploredLevel;
  std::vector<ShownExample> shown;
  for (const auto list : {&Level::counter_examples, &Level::errors, &Level::deadlocks}) {
    for (const Level& level : exploration.levels) {
      for (const CounterExample& example : level.*list) {
        auto twin = std::find_if(shown.begin(), shown.end(), [&](const ShownExample& other) {
          return has_same_steps(*other.example, example);
        });
        if (twin == shown.end()) twin = shown.insert(twin, {&example});
        add_once(twin->levels, plan::isolation_words(level.isolation));
      }
    }
  }
  for (ShownExample& each : shown) {
    each.title =
        fmt::format("{} at {}", capitalized(name_of(*each.example)), in_a_list(each.levels));
  }
  return shown;
}

Table steps_table(const ShownExample& shown, std::optional<std::size_t> width) {
  const CounterExample& example = *shown.example;
  Table table{shown.title, {{"step", true}}};
  for (std::size_t i = 0; i < example.scripts.size(); ++i)
    table.columns.push_back(
        {fmt::format("{}: {}", static_cast<char>('A' + i), example.scripts[i])});
  const std::size_t room =
      width ? (*width - 4) / std::max<std::size_t>(example.scripts.size(), 1) - 2 : 0;
  const auto add = [&](const ExploredStep& step, const std::string& number, const std::string& text,
                       Tone tone) {
    const std::size_t column = step.connection.empty() ? 0 : step.connection[0] - 'A' + 1;
    if (column == 0 || column >= table.columns.size()) return;
    bool is_first = true;
    for (std::string& line :
         width ? lines_of(text, std::max<std::size_t>(room, 10)) : Strings{text}) {
      std::vector<Field>& row = table.rows.emplace_back(table.columns.size());
      if (std::exchange(is_first, false)) row[0] = text_field(number);
      row[column] = text_field(std::move(line), tone);
    }
  };
  const auto add_outcome = [&](std::size_t index, bool was_blocked) {
    const ExploredStep& step = example.steps[index];
    const std::string outcome = outcome_of(step);
    const bool is_marked =
        is_at_fault(example, static_cast<std::int64_t>(index) + 1) &&
        (example.name != "deadlock" || step.sqlstate == sqlstate::deadlock_detected);
    if (outcome.empty() && !was_blocked) return;
    add(step, was_blocked ? std::to_string(index + 1) : "",
        fmt::format("→ {}{}", outcome.empty() ? "done" : outcome, is_marked ? " (!)" : ""),
        is_marked ? Tone::bad : Tone::muted);
  };
  for (std::size_t i = 0; i < example.steps.size(); ++i) {
    const ExploredStep& step = example.steps[i];
    add(step, std::to_string(i + 1),
        step.file.empty() ? step.shown : place_of(step) + " " + step.shown, Tone::plain);
    step.blocked_by ? add(step, "", "→ waits for " + *step.blocked_by, Tone::muted)
                    : add_outcome(i, false);
    for (std::size_t earlier = i + 1; earlier-- > 0;) {
      if (example.steps[earlier].resumed_after == static_cast<std::int64_t>(i + 1))
        add_outcome(earlier, true);
    }
  }
  return table;
}

Strings explanation_of(const CounterExample& example) {
  Strings sentences;
  // Orders that differ in the same way are told together.
  std::vector<std::pair<std::string, Strings>> differences;
  for (const Departure& departure : example.departures) {
    const std::string text = difference_in(example, departure);
    auto same = std::find_if(differences.begin(), differences.end(),
                             [&](const auto& entry) { return entry.first == text; });
    if (same == differences.end()) same = differences.insert(same, {text, {}});
    same->second.push_back(join(departure.order, example.scripts.size() > 2 ? "" : " then "));
  }
  if (!differences.empty()) sentences.emplace_back("No serial order gives this outcome.");
  for (const auto& [text, orders] : differences)
    sentences.push_back(fmt::format("In {} {}, {}.", orders.size() > 1 ? "orders" : "order",
                                    in_a_list(orders), text));
  if (example.failed_check)
    sentences.push_back(fmt::format("A check fails: {}.", *example.failed_check));
  Strings waits;
  for (std::size_t i = 0; i < example.at_fault.size(); ++i) {
    const ExploredStep* const step = step_numbered(example, example.at_fault[i]);
    if (step == nullptr) continue;
    if (example.name == "deadlock") {
      waits.push_back(fmt::format("{} at {} waits for {}", step->connection, place_of(*step),
                                  step->blocked_by.value_or("another")));
      continue;
    }
    sentences.push_back(fmt::format("{} fails at {}{}, which it does in no serial order.",
                                    step->connection, place_of(*step),
                                    step->sqlstate ? " with SQLSTATE " + *step->sqlstate : ""));
  }
  if (!waits.empty()) {
    sentences.push_back(
        in_a_list(waits) +
        ". The server aborts one, after deadlock_timeout. To avoid that, lock rows in one order.");
  }
  return sentences;
}

}  // namespace pgconc::report
