#include <fmt/core.h>

#include "header.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Anomaly;
using results::Probe;
using results::ProbeStep;

Field probe_field(const Probe& probe) {
  return probe.prevented_by ? text_field("no: " + *probe.prevented_by, Tone::good)
                            : text_field("ALLOWED", Tone::bad);
}

const Probe* probe_at(const Anomaly& anomaly, const std::string& level) {
  for (const Probe& probe : anomaly.probes) {
    if (probe.isolation == level) return &probe;
  }
  return nullptr;
}

Table verdict_table(const std::vector<Anomaly>& anomalies) {
  Table table{"does the level allow it?", {{"anomaly"}, {"plain name"}}, {}, 2};
  Strings levels;
  for (const Anomaly& anomaly : anomalies) {
    table.rows.push_back({text_field(anomaly.name), text_field(anomaly.plain_name)});
    for (const Probe& probe : anomaly.probes) add_once(levels, probe.isolation);
  }
  std::vector<Field> totals = {text_field("prevented"), Field()};
  for (const std::string& level : levels) {
    table.columns.push_back({plan::isolation_words(level)});
    int probed = 0;
    int prevented = 0;
    for (std::size_t i = 0; i < anomalies.size(); ++i) {
      const Probe* const probe = probe_at(anomalies[i], level);
      table.rows[i].push_back(probe != nullptr ? probe_field(*probe)
                                               : text_field("not probed", Tone::muted));
      probed += probe != nullptr ? 1 : 0;
      prevented += probe != nullptr && !probe->allowed() ? 1 : 0;
    }
    totals.push_back(text_field(fmt::format("{} of {}", prevented, probed)));
  }
  if (anomalies.size() > 1) table.rows.push_back(std::move(totals));
  return table;
}

Field outcome_field(const ProbeStep& step) {
  if (step.sqlstate) return text_field("aborted: " + *step.sqlstate);
  return step.returned ? text_field(*step.returned) : text_field("ok", Tone::muted);
}

/// A statement that blocked has two rows: where it was sent, and where it ended.
Table step_table(const Anomaly& anomaly, const Probe& probe) {
  Table table{fmt::format("{} at {}", anomaly.name, plan::isolation_words(probe.isolation)),
              {{"step", true}, {"on"}, {"statement"}, {"returned"}, {"anomaly if"}}};
  const auto add = [&](std::size_t index, std::string statement, Field outcome) {
    const ProbeStep& step = probe.steps[index];
    table.rows.push_back({count_field(index + 1), text_field(step.connection),
                          text_field(std::move(statement)), std::move(outcome),
                          text_field(step.anomalous.value_or(""))});
  };
  for (std::size_t i = 0; i < probe.steps.size(); ++i) {
    const ProbeStep& step = probe.steps[i];
    add(i, step.sql,
        step.blocked_by ? text_field("waits for " + *step.blocked_by) : outcome_field(step));
    for (std::size_t earlier = 0; earlier <= i; ++earlier) {
      if (probe.steps[earlier].resumed_after != static_cast<std::int64_t>(i + 1)) continue;
      add(earlier, "(its wait ends)", outcome_field(probe.steps[earlier]));
    }
  }
  return table;
}

Note explanation(const Probe& probe) {
  if (!probe.prevented_by) {
    return {"", "Allowed: every step returned its anomalous value, and none was aborted.",
            Tone::bad};
  }
  const std::string cause = *probe.prevented_by == "abort"      ? "an abort"
                            : *probe.prevented_by == "snapshot" ? "the snapshot"
                                                                : *probe.prevented_by;
  std::string text = "Prevented by " + cause;
  // A results file may have been edited, so the number is not trusted.
  if (const std::size_t number = probe.decided_at.value_or(0); number - 1 < probe.steps.size()) {
    const ProbeStep& step = probe.steps[number - 1];
    text += step.error ? fmt::format(" at step {}: {}", number, *step.error)
                       : fmt::format(": step {} returned '{}', not '{}'", number,
                                     step.returned.value_or(""), step.anomalous.value_or(""));
  }
  return {"", ends_with(text, ".") ? text : text + ".", Tone::good};
}

Section step_section(const Anomaly& anomaly) {
  Section section{fmt::format("{}, {}", anomaly.name, anomaly.plain_name),
                  {Note{"", anomaly.description}}};
  for (const Probe& probe : anomaly.probes) {
    section.add(step_table(anomaly, probe));
    section.add(explanation(probe));
  }
  return section;
}

Table tidy_probes(const std::vector<Anomaly>& anomalies) {
  TidyTable table;
  for (const Anomaly& anomaly : anomalies) {
    for (const Probe& probe : anomaly.probes) {
      table.start_row();
      table.text("anomaly", anomaly.name);
      table.text("plain_name", anomaly.plain_name);
      table.text("isolation", probe.isolation);
      table.text("allowed", probe.allowed() ? "true" : "false");
      table.text("prevented_by", probe.prevented_by.value_or(""));
    }
  }
  return table.finish();
}

/// A summary shows steps only if there is a single anomaly.
void add_anomalies(Report& report) {
  const results::Results& results = report.results;
  const std::vector<Anomaly>& anomalies = results.anomalies;
  const bool is_text = report.format == Format::table || report.format == Format::markdown;
  report.introduce(is_text ? "" : "pgconc anomalies", target_lines(results));
  const bool shows_steps = !report.is_summary || anomalies.size() == 1;
  Section& verdicts = report.add({is_text ? "" : "Verdicts", {verdict_table(anomalies)}});
  verdicts.add(
      Note{"",
           "What prevented it: blocking made one transaction wait for the other; an abort rolled "
           "one back, and the application must retry it; the snapshot hid the other's change.",
           Tone::muted});
  if (!shows_steps) {
    verdicts.add(Note{"", "Name an anomaly to see its steps and their values.", Tone::muted,
                      "pgconc anomalies P4"});
  }
  for (const std::string& note : results.notes) {
    verdicts.add(Note{"", note, Tone::bad});
  }
  for (const Anomaly& anomaly : anomalies) {
    if (shows_steps) report.add(step_section(anomaly));
  }
}

}  // namespace

const SectionKind anomalies_section{
    [](const Matrix& matrix) { return !matrix.results.anomalies.empty(); },
    add_anomalies,
    add_anomalies,
    add_anomalies,
    add_anomalies,
    [](Report& report) {
      report.add({"", {tidy_probes(report.results.anomalies)}});
    }};

}  // namespace pgconc::report
