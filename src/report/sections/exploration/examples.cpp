#include "examples.hpp"

#include <fmt/core.h>

#include <utility>

#include "pgconc/base/list.hpp"
#include "pgconc/base/source_location.hpp"
#include "pgconc/report/printable.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::report {
namespace {

using results::CounterExample;
using results::Departure;
using results::ExploredStep;

/// A longer statement loses its middle.
constexpr std::size_t most_step_lines = 4;

std::string place_of(const ExploredStep& step) {
  return SourceLocation{step.file, static_cast<int>(step.line)}.brief();
}

std::string place_of(const ExploredStep& step, std::int64_t number) {
  return step.file.empty() ? fmt::format("step {}", number) : place_of(step);
}

bool has_same_steps(const CounterExample& a, const CounterExample& b) {
  const auto is_same = [](const ExploredStep& x, const ExploredStep& y) {
    return std::tie(x.connection, x.file, x.line) == std::tie(y.connection, y.file, y.line);
  };
  return a.name == b.name &&
         (a.scripts == b.scripts ||
          any_of(a.steps, [](const auto& step) { return !step.file.empty(); })) &&
         std::equal(a.steps.begin(), a.steps.end(), b.steps.begin(), b.steps.end(), is_same);
}

bool is_at_fault(const CounterExample& example, std::int64_t number) {
  return contains(example.at_fault, number) ||
         any_of(example.departures, [&](auto& departure) { return departure.step == number; });
}

/// Empty where it only repeats the statement, as COMMIT does.
std::string outcome_of(const ExploredStep& step) {
  if (step.error) return "ERROR " + *step.error;
  const std::string returned = step.returned.value_or("");
  const bool is_bare_tag =
      all_of(returned, [](char c) { return c == ' ' || (c >= 'A' && c <= 'Z'); });
  return is_bare_tag && returned != "NULL" ? "" : returned;
}

/// Lines of at most `width` characters, even where a word is longer.
Strings lines_of(const std::string& text, std::size_t width) {
  Strings lines = wrap(shortened(one_line(text), most_step_lines * width * 9 / 10), width);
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

template <typename Predicate>
std::vector<ShownExample> examples_where(const results::Exploration& exploration,
                                         const Predicate& is_meant) {
  using Level = results::ExploredLevel;
  std::vector<ShownExample> shown;
  for (const auto list : {&Level::counter_examples, &Level::errors, &Level::deadlocks}) {
    for (const Level& level : exploration.levels) {
      for (const CounterExample& example : level.*list) {
        if (!is_meant(example)) continue;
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

/// Not if the explanation names it, or if it waits, pauses, fails or ends another's wait.
bool can_be_folded(const CounterExample& example, std::size_t index) {
  const ExploredStep& step = example.steps[index];
  const auto number = static_cast<std::int64_t>(index) + 1;
  return !step.matters && !step.blocked_by && !step.resumed_after && !step.error &&
         !is_at_fault(example, number) &&
         none_of(example.steps, [&](auto& other) { return other.resumed_after == number; });
}

class StepRows {
 public:
  StepRows(const ShownExample& shown, StepLayout layout)
      : example_(*shown.example), layout_(layout), table_{shown.title, {{"step", true}}} {
    const std::size_t numbers =
        std::max<std::size_t>(4, 2 * std::to_string(example_.steps.size()).size() + 1);
    const std::size_t connections = std::max<std::size_t>(example_.scripts.size(), 1);
    room_ = std::max<std::size_t>((narrowest_terminal - numbers) / connections, 12) - 2;
    for (std::size_t i = 0; i < example_.scripts.size(); ++i) {
      const std::string name =
          fmt::format("{}: {}", static_cast<char>('A' + i), example_.scripts[i]);
      table_.columns.push_back({layout == StepLayout::whole ? name : shortened(name, room_)});
    }
  }

  void add_step(std::size_t index) {
    const ExploredStep& step = example_.steps[index];
    const bool has_place = !step.file.empty() && layout_ != StepLayout::brief;
    add(step, std::to_string(index + 1), has_place ? place_of(step) + " " + step.shown : step.shown,
        Tone::plain);
    if (step.blocked_by) {
      add(step, "", "→ waits for " + *step.blocked_by, Tone::muted);
    } else if (step.resumed_after) {
      add(step, "", "→ pauses within this statement", Tone::muted);
    } else {
      add_outcome(index, false);
    }
    for (std::size_t earlier = index + 1; earlier-- > 0;) {
      if (example_.steps[earlier].resumed_after == static_cast<std::int64_t>(index + 1))
        add_outcome(earlier, true);
    }
  }

  /// One row for the steps from `first` up to `end`.
  void add_fold(std::size_t first, std::size_t end) {
    std::vector<Field>& row = table_.rows.emplace_back(table_.columns.size());
    row[0] = text_field(
        end == first + 1 ? std::to_string(end) : fmt::format("{}-{}", first + 1, end), Tone::muted);
    std::vector<std::int64_t> counts(row.size());
    for (std::size_t i = first; i < end; ++i) {
      const ExploredStep& step = example_.steps[i];
      const std::size_t column = column_of(step);
      if (column == 0) continue;
      const bool is_short = ++counts[column] == 1 && character_count(step.shown) <= room_;
      row[column] =
          text_field(is_short ? step.shown : "… " + counted(counts[column], "step"), Tone::muted);
    }
  }

  Table finish() { return std::move(table_); }

 private:
  /// 0 if it has none, as in a file that was edited.
  std::size_t column_of(const ExploredStep& step) const {
    const std::size_t column = step.connection.empty() ? 0 : step.connection[0] - 'A' + 1;
    return column < table_.columns.size() ? column : 0;
  }

  void add(const ExploredStep& step, const std::string& number, const std::string& text,
           Tone tone) {
    const std::size_t column = column_of(step);
    if (column == 0) return;
    bool is_first = true;
    for (std::string& line : layout_ == StepLayout::whole ? Strings{text} : lines_of(text, room_)) {
      std::vector<Field>& row = table_.rows.emplace_back(table_.columns.size());
      if (std::exchange(is_first, false)) row[0] = text_field(number);
      row[column] = text_field(std::move(line), tone);
    }
  }

  void add_outcome(std::size_t index, bool was_blocked) {
    const ExploredStep& step = example_.steps[index];
    const std::string outcome = outcome_of(step);
    const bool is_marked =
        is_at_fault(example_, static_cast<std::int64_t>(index) + 1) &&
        (example_.name != "deadlock" || step.sqlstate == sqlstate::deadlock_detected);
    const bool is_usual = contains(Strings{"UPDATE 1", "DELETE 1", "INSERT 0 1"}, outcome);
    const bool goes_unsaid =
        outcome.empty() || (layout_ == StepLayout::brief && is_usual && !is_marked);
    if (goes_unsaid && !was_blocked) return;
    add(step, was_blocked ? std::to_string(index + 1) : "",
        fmt::format("→ {}{}", outcome.empty() ? "done" : outcome, is_marked ? " (!)" : ""),
        is_marked ? Tone::bad : Tone::muted);
  }

  const CounterExample& example_;
  StepLayout layout_;
  Table table_;
  std::size_t room_ = 0;  ///< of a connection's column
};

}  // namespace

std::string name_of(const CounterExample& example) {
  return example.name.value_or("anomaly");
}

const ExploredStep* step_numbered(const CounterExample& example, std::int64_t number) {
  const auto index = static_cast<std::size_t>(number) - 1;
  return index < example.steps.size() ? &example.steps[index] : nullptr;
}

std::vector<ShownExample> distinct_examples(const results::Exploration& exploration) {
  return examples_where(exploration, [](const CounterExample& /*example*/) { return true; });
}

std::optional<ShownExample> first_example(const results::Exploration& exploration,
                                          const results::RaceFinding& finding) {
  std::vector<ShownExample> all = examples_where(exploration, [&](const CounterExample& example) {
    return contains(example.findings, finding.id);
  });
  if (all.empty()) return std::nullopt;
  return std::move(all.front());
}

Table steps_table(const ShownExample& shown, StepLayout layout) {
  const CounterExample& example = *shown.example;
  StepRows rows(shown, layout);
  for (std::size_t i = 0; i < example.steps.size();) {
    std::size_t end = i;
    while (end < example.steps.size() && can_be_folded(example, end)) ++end;
    end == i ? rows.add_step(i) : rows.add_fold(i, end);
    i = std::max(end, i + 1);
  }
  return rows.finish();
}

Strings explanation_of(const CounterExample& example) {
  Strings sentences;
  if (!example.departures.empty()) sentences.emplace_back("No serial order gives this outcome.");
  // Orders that differ in the same way are told together.
  const auto difference = [&](const Departure& each) { return difference_in(example, each); };
  for (const std::vector<Departure>& alike : grouped_by(example.departures, difference)) {
    const Strings orders = mapped(alike, [&](const Departure& each) {
      return join(each.order, example.scripts.size() > 2 ? "" : " then ");
    });
    sentences.push_back(fmt::format("In {} {}, {}.", orders.size() > 1 ? "orders" : "order",
                                    in_a_list(orders), difference(alike[0])));
  }
  if (example.failed_check) sentences.push_back("A check fails: " + *example.failed_check + ".");
  Strings waits;
  for (std::size_t i = 0; i < example.at_fault.size(); ++i) {
    const ExploredStep* const step = step_numbered(example, example.at_fault[i]);
    if (step == nullptr) continue;
    if (example.name == "deadlock") {
      waits.push_back(fmt::format("{} at {} waits for {}", step->connection,
                                  place_of(*step, example.at_fault[i]),
                                  step->blocked_by.value_or("another")));
      continue;
    }
    sentences.push_back(fmt::format("{} fails at {}{}, which it does in no serial order.",
                                    step->connection, place_of(*step, example.at_fault[i]),
                                    step->sqlstate ? " with SQLSTATE " + *step->sqlstate : ""));
  }
  if (!waits.empty()) {
    sentences.push_back(
        in_a_list(waits) +
        ". The server aborts one, after deadlock_timeout. To avoid that, lock rows in one order.");
  }
  if (example.start)
    sentences.push_back("The rows at the start were put together: " + *example.start + ".");
  return sentences;
}

}  // namespace pgconc::report
