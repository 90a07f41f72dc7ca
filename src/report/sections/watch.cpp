#include <fmt/core.h>

#include "../model/wait_meanings.hpp"
#include "sections.hpp"

namespace pgconc::report {

static Blocks watch_conclusion(const results::Observation& observed) {
  Strings lead;
  const auto lingers = [](auto& wait) {
    return wait.holder.role == "outside" && wait.share >= 0.1;
  };
  if (const results::Blocking* const wait = first_where(observed.blocking, lingers))
    lead.push_back(wait->holder.name() + " blocks others.");
  if (observed.has_enough_samples()) {
    const auto [meaning, share] = top_meaning(observed);
    lead.push_back(fmt::format("The top wait is {}, with {:.0f}% of the busy backends' time.",
                               meaning, 100 * share));
  }
  if (lead.empty()) return {};
  return {Note{"", join(lead, " "), Tone::plain, "", Note::Style::conclusion}};
}

Document watch_document(const Matrix& matrix) {
  const results::Results& results = matrix.results;
  const auto& [elapsed_ms, observed, timeline, findings] = results.watch.value();
  Header header = target_lines(results);
  header.push_back(
      {"Watched",
       fmt::format("{} s from {}: {} of busy backends in {}", with_commas(elapsed_ms / 1000, 1),
                   results.environment.started, counted(observed.samples(), "sample"),
                   counted(observed.sampling.polls, "poll"))});
  Blocks waits = waits_table("", observed);
  if (waits.empty()) waits = {Note{"", "No backend was seen inside a transaction or a statement."}};
  append(waits, gathered(wait_chart("waits over time", observed, timeline, TimeScale(elapsed_ms)),
                         lag_table(matrix), lag_charts("standbys", timeline)));
  NoteList notes;
  for (const results::Finding& finding : findings)
    notes.push_back({fmt::format("[{}]", notes.size() + 1), finding.text});
  append(notes, general_notes(results));
  if (!results.complete) notes.push_back(incomplete_note);
  return {"pgconc watch",
          header,
          {{"Summary", watch_conclusion(observed), Section::Place::lead},
           {"Waits", waits},
           {"Who blocks whom", gathered(blocking_notes(observed, 10))},
           {"Locks and counters", watched_counter_tables(observed)},
           {"Findings", gathered(notes)}}};
}

}  // namespace pgconc::report
