#include <fmt/core.h>

#include "pgconc/results/application.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using analysis::duration_text;
using results::Status;

/// "1 thread", "100 to 1,600 threads"
template <typename Count>
std::string span_of(const Cells& cells, const Count& count, std::string_view noun) {
  const auto counts = mapped(cells, count);
  const auto [low, high] = std::minmax_element(counts.begin(), counts.end());
  if (*low == *high) return counted(*low, noun);
  return fmt::format("{} to {}", count_field(*low).text, counted(*high, noun));
}

std::string length_words(const Cell& cell) {
  std::string text =
      cell.duration_ms
          ? "for " + duration_text(*cell.duration_ms)
          : (cell.style == "batch" ? counted(cell.transactions.value_or(1), "batch", "batches")
                                   : counted(cell.transactions.value_or(1), "transaction")) +
                " each";
  if (cell.warmup_ms > 0) text += " after a warm-up of " + duration_text(cell.warmup_ms);
  if (cell.max_tries > 0) text += ", at most " + counted(cell.max_tries, "try", "tries");
  if (cell.deadline_ms) text += ", no retry after " + duration_text(*cell.deadline_ms);
  return text;
}

std::string arrival_words(const Cells& cells) {
  const LabelValues rates = values_of(cells, "rate");
  if (rates.empty()) return "closed loop:";
  const std::string lowest = rates.size() > 1 ? value_field(rates.front()).text + " to " : "";
  return fmt::format("open loop: Poisson arrivals at {}{};", lowest,
                     axis_phrase("rate", rates.back()));
}

std::string client_words(const Cells& cells) {
  if (results::runs_application(*cells.front()))
    return span_of(cells, &Cell::clients, "client") + ", each a copy of the traffic";
  const std::string threads = span_of(cells, &Cell::threads, "thread");
  const std::string connections = span_of(cells, &Cell::connections, "connection");
  if (cells.front()->scheduler != "event_loop") {
    return fmt::format("{} {} {}", threads, threads == "1 thread" ? "has" : "share", connections);
  }
  return fmt::format("{} on an event loop ({}, {})", span_of(cells, &Cell::clients, "client"),
                     threads, connections);
}

/// Cells may have more runs than were first asked for, so those that finished are counted.
std::string run_words(const Cells& cells, std::int64_t planned) {
  const Cells done = cells_where(cells, [](const Cell& cell) { return cell.status == Status::ok; });
  const auto runs = [](const Cell* cell) { return cell->runs.size(); };
  return done.empty() ? counted(planned, "run") : span_of(done, runs, "run");
}

/// One sentence for each model and length of load; only variants give more than one.
void add_loads(std::vector<HeaderLine>& header, const Matrix& matrix) {
  Cells cells =
      cells_where(matrix.cells, [](const Cell& cell) { return cell.status != Status::skipped; });
  if (cells.empty()) cells = matrix.cells;
  std::map<std::tuple<bool, std::string, std::string>, Cells> shapes;
  for (const Cell* cell : cells) {
    shapes[{is_open_loop(*cell), cell->scheduler, length_words(*cell)}].push_back(cell);
  }
  for (const auto& [shape, alike] : shapes) {
    std::string text =
        fmt::format("{} {}, {}, {}", arrival_words(alike), client_words(alike), std::get<2>(shape),
                    run_words(alike, matrix.results.environment.repetitions));
    const Strings variants = mapped(values_of(alike, plan::variant_axis), plan::to_text);
    if (shapes.size() > 1 && !variants.empty()) text += fmt::format(" ({})", join(variants, ", "));
    header.push_back({"Load", std::move(text)});
  }
}

/// What neither the tables' labels nor the other facts say.
std::string constant_words(const Matrix& matrix) {
  plan::Conditions constants;
  for (const Cell* cell : matrix.cells) {
    for (const auto& [axis, value] : cell->conditions.values()) {
      if (plan::axis_named(axis).is(plan::Axis::in_header) || plan::is_null(value)) continue;
      if (!contains(matrix.results.axes, axis)) constants.set(axis, value);
    }
  }
  constants = constants.essential();
  Strings phrases;
  for (const auto& [axis, value] : constants.values()) phrases.push_back(axis_phrase(axis, value));
  for (const auto& setting : shared_settings(matrix.cells)) {
    add_once(phrases, describe_settings({setting}));
  }
  return join(phrases, ", ");
}

/// What each variant stands for, since labels give only its name.
void add_variants(std::vector<HeaderLine>& header, const Matrix& matrix) {
  const Strings fixed = without_axes(matrix.results.axes, matrix.axes);
  for (const Cells& variant : group_by(matrix.cells, {std::string(plan::variant_axis)})) {
    Strings phrases;
    for (const std::string& axis : fixed) {
      const plan::Axis& declared = plan::axis_named(axis);
      for (const auto& value : values_of(variant, axis)) {
        // Ordinary durability goes without saying.
        if (declared.is(plan::Axis::sets_durability) && declared.is_default(value)) continue;
        phrases.push_back(axis_phrase(axis, value));
      }
    }
    const std::string name = variant[0]->conditions.text(plan::variant_axis);
    if (!phrases.empty()) header.push_back({"Variant", name + ": " + join(phrases, ", ")});
  }
}

}  // namespace

results::Settings shared_settings(const Cells& cells) {
  results::Settings shared;
  if (cells.empty()) return shared;
  for (const auto& setting : cells.front()->settings) {
    const auto has_it = [&](const Cell* cell) { return contains(cell->settings, setting); };
    if (all_of(cells, has_it)) shared.insert(setting);
  }
  return shared;
}

Header target_lines(const results::Results& results) {
  Header header = mapped(results.targets, [](auto& target) {
    return HeaderLine{"Target", describe_target(target)};
  });
  for (const auto& source :
       without_repeats(mapped(results.targets, &results::TargetRecord::data))) {
    if (!source.empty()) header.push_back({"Data", source + ", copied anew for each run"});
  }
  return header;
}

Header header_lines(const Matrix& matrix) {
  Header header = target_lines(matrix.results);
  append(header, simulation_lines(matrix.cells));
  add_loads(header, matrix);
  append(header, rank_lines(matrix.cells));
  if (const std::string words = constant_words(matrix); !words.empty())
    header.push_back({"With", words});
  add_variants(header, matrix);
  return header;
}

Header workbook_header(const Matrix& matrix) {
  const results::Environment& run = matrix.results.environment;
  Header header = header_lines(matrix);
  const Strings facts = {run.started.empty() ? "" : date_text(matrix.results) + " UTC",
                         "pgconc " + run.version + " on " + counted(run.cores, "core"), run.cpu};
  header.push_back({"Run", join_given(facts, ", ")});
  return header;
}

}  // namespace pgconc::report
