#include <fmt/core.h>

#include "../model/wait_meanings.hpp"
#include "durability.hpp"
#include "header.hpp"
#include "sections.hpp"
#include "waits.hpp"
#include "waits/blocking.hpp"

namespace pgconc::report {
namespace {

void add_watch(Report& report) {
  const results::Results& results = report.results;
  const results::Watch& watch = results.watch.value();
  const results::Observation& observed = watch.observed;
  report.introduce("pgconc watch", target_lines(results));
  report.document.header.push_back(
      {"Watched", fmt::format("{} s from {}: {} of busy backends in {}",
                              with_commas(watch.elapsed_ms / 1000, 1), results.environment.started,
                              counted(observed.samples(), "sample"),
                              counted(observed.sampling.polls, "poll"))});
  Strings lead;
  if (const results::Blocking* const wait = first_where(observed.blocking, [](const auto& each) {
        return each.holder.role == "outside" && each.share >= 0.1;
      })) {
    lead.push_back(wait->holder.name() + " blocks others.");
  }
  if (observed.has_enough_samples()) {
    const auto [meaning, share] = top_meaning(observed);
    lead.push_back(fmt::format("The top wait is {}, with {:.0f}% of the busy backends' time.",
                               meaning, 100 * share));
  }
  if (!lead.empty()) {
    report.add({"Summary",
                {Note{"", join(lead, " "), Tone::plain, "", Note::Style::conclusion}},
                Section::Place::lead});
  }
  Section& waits = report.add("Waits");
  if (observed.waits.empty()) {
    waits.add(Note{"", "No backend was seen inside a transaction or a statement."});
  } else {
    waits.add(waits_table("", observed));
  }
  if (std::optional<Chart> chart =
          wait_chart("waits over time", observed, watch.timeline, TimeScale(watch.elapsed_ms))) {
    waits.add(std::move(*chart));
  }
  append(waits, lag_tables(observed));
  append(waits, lag_charts("standbys", watch.timeline));
  append(report.add("Who blocks whom"), blocking_notes(observed, 10));
  report.add(watched_tables(observed));
  Section& findings = report.add("Findings");
  for (const results::Finding& finding : watch.findings) {
    findings.add(Note{fmt::format("[{}]", findings.blocks.size() + 1), finding.text});
  }
  for (const std::string& text : results.notes) findings.add(Note{"Note:", text});
  if (!results.complete) {
    findings.add(Note{"", "INCOMPLETE: pgconc stopped before it had finished.", Tone::bad});
  }
}

}  // namespace

const SectionKind watch_section{
    [](const Matrix& matrix) { return matrix.results.watch.has_value(); },
    add_watch,
    add_watch,
    add_watch,
    add_watch,
    [](Report& report) {
      report.add({"", {tidy_waits(report.results.watch->observed)}});
    }};

}  // namespace pgconc::report
