#include <fmt/core.h>

#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Anomaly;
using results::Probe;
using results::ProbeStep;

Field probe_field(const Anomaly& anomaly, const std::string& level) {
  auto* const probe =
      first_where(anomaly.probes, [&](auto& each) { return each.isolation == level; });
  if (probe == nullptr) return text_field("not probed", Tone::muted);
  return probe->prevented_by ? text_field("no: " + *probe->prevented_by, Tone::good)
                             : text_field("ALLOWED", Tone::bad);
}

Table verdict_table(const std::vector<Anomaly>& anomalies) {
  Strings levels;
  for (const Anomaly& anomaly : anomalies)
    results::add(levels, mapped(anomaly.probes, &Probe::isolation));
  TableBuilder table("does the level allow it?");
  std::map<std::string, std::map<Tone, int>> counts;
  for (const Anomaly& anomaly : anomalies) {
    table.start_row();
    table.label("anomaly", anomaly.name);
    table.label("plain name", anomaly.plain_name);
    for (const std::string& level : levels) {
      const Field field = probe_field(anomaly, level);
      ++counts[level][field.tone];
      table.text(plan::isolation_words(level), field);
    }
  }
  Table verdicts = table.finish();
  std::vector<Field> totals = {text_field("prevented"), Field()};
  for (const std::string& level : levels) {
    const int prevented = counts[level][Tone::good];
    totals.push_back(
        text_field(fmt::format("{} of {}", prevented, prevented + counts[level][Tone::bad])));
  }
  if (anomalies.size() > 1) verdicts.rows.push_back(std::move(totals));
  return verdicts;
}

Field outcome_field(const ProbeStep& step) {
  if (step.sqlstate) return text_field("aborted: " + *step.sqlstate);
  return step.returned ? text_field(*step.returned) : text_field("ok", Tone::muted);
}

/// A statement that blocked has two rows: where it was sent, and where it ended.
Table step_table(const Anomaly& anomaly, const Probe& probe) {
  TableBuilder table(fmt::format("{} at {}", anomaly.name, plan::isolation_words(probe.isolation)));
  const auto add = [&](std::size_t index, std::string statement, Field outcome) {
    table.start_row();
    table.label("step", count_field(index + 1)).numeric = true;
    table.text("on", probe.steps[index].connection);
    table.text("statement", std::move(statement));
    table.text("returned", std::move(outcome));
    table.text("anomaly if", probe.steps[index].anomalous.value_or(""));
  };
  for (std::size_t i = 0; i < probe.steps.size(); ++i) {
    const ProbeStep& step = probe.steps[i];
    add(i, step.sql,
        step.blocked_by ? text_field("waits for " + *step.blocked_by) : outcome_field(step));
    for (std::size_t earlier = 0; earlier <= i; ++earlier) {
      if (probe.steps[earlier].resumed_after == static_cast<std::int64_t>(i + 1))
        add(earlier, "(its wait ends)", outcome_field(probe.steps[earlier]));
    }
  }
  return table.finish();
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
  Section section{anomaly.name + ", " + anomaly.plain_name, {Note{"", anomaly.description}}};
  for (const Probe& probe : anomaly.probes)
    append(section.blocks, Blocks{step_table(anomaly, probe), explanation(probe)});
  return section;
}

}  // namespace

Document anomalies_document(const results::Results& results, bool is_text, bool is_brief) {
  const bool shows_steps = !is_brief || results.anomalies.size() == 1;
  Section verdicts{is_text ? "" : "Verdicts", {verdict_table(results.anomalies)}};
  verdicts.add(
      Note{"",
           "What prevented it: blocking made one transaction wait for the other; an abort rolled "
           "one back, and the application must retry it; the snapshot hid the other's change.",
           Tone::muted});
  if (!shows_steps) {
    verdicts.add(Note{"", "Name an anomaly to see its steps and their values.", Tone::muted,
                      "pgconc anomalies P4"});
  }
  for (const std::string& note : results.notes) verdicts.add(Note{"", note, Tone::bad});
  Document document{is_text ? "" : "pgconc anomalies", target_lines(results), {verdicts}};
  if (shows_steps) append(document.sections, mapped(results.anomalies, step_section));
  if (!is_text)
    document.sections.push_back(
        {"Environment", environment_table(results), Section::Place::folded});
  return document;
}

}  // namespace pgconc::report
