#include "pgconc/analysis/parts.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "pgconc/base/list.hpp"
#include "t_tests.hpp"

namespace pgconc::analysis {
namespace {

using results::Part;
using results::PartRun;
using results::Verdict;

constexpr double false_alarm_rate_of_parts = 0.01;

/// A statement is called "file:line SQL".
struct PartName {
  std::string script;
  std::string place;
  std::string sql;
};

PartName name_of(const Part& part, bool is_script) {
  const auto file_of = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  const std::string& name = part.name;
  if (is_script) return {file_of(name)};
  for (std::size_t colon = name.find(':'); colon != name.npos; colon = name.find(':', colon + 1)) {
    const std::size_t end = std::min(name.find(' ', colon), name.size());
    if (to_integer(name.substr(colon + 1, end - colon - 1)))
      return {file_of(name.substr(0, colon)), name.substr(0, end), name.substr(end)};
  }
  return {name, name};
}

/// Variants keep their files in different folders, and an edit moves lines. So statements match by
/// their text, and those that are left by their line.
void add_matches(const Pair& pair, std::vector<Part> Cell::*list, std::vector<PartMatch>& matches) {
  const bool is_script = list == &Cell::scripts;
  const std::vector<Part>& parts = pair.subject->*list;
  std::vector<const Part*> partners(parts.size());
  for (const bool by_line : {false, true}) {
    const auto key_of = [&](const Part& part) {
      const PartName name = name_of(part, is_script);
      return name.script + (by_line ? name.place.substr(name.place.rfind(':') + 1) : name.sql);
    };
    std::multimap<std::string, const Part*> unmatched;
    for (const Part& part : pair.reference->*list) {
      if (!contains(partners, &part)) unmatched.emplace(key_of(part), &part);
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const auto [first, end] = unmatched.equal_range(key_of(parts[i]));
      if (partners[i] == nullptr && first != end) partners[i] = unmatched.extract(first).mapped();
    }
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (partners[i] == nullptr) continue;
    const PartName name = name_of(parts[i], is_script);
    matches.push_back({pair.subject, partners[i], &parts[i], name.script, name.place});
  }
}

std::map<std::string, double> times_by_script(const Cell& cell) {
  std::map<std::string, double> times;
  for (const Part& part : cell.statements) {
    if (!part.latency.empty())
      times[name_of(part, false).script] += to_milliseconds(part.latency.percentile(0.5));
  }
  return times;
}

std::vector<PartMatch> part_matches(const Pair& pair) {
  std::vector<PartMatch> matches;
  add_matches(pair, &Cell::scripts, matches);
  add_matches(pair, &Cell::statements, matches);
  std::map<std::string, double> before = times_by_script(*pair.reference);
  std::map<std::string, double> after = times_by_script(*pair.subject);
  for (PartMatch& match : matches) {
    if (after[match.script] > 0) match.ratio_of_script = before[match.script] / after[match.script];
    const std::optional<std::int64_t> old_buffers = match.reference->of_cell.buffers;
    if (!old_buffers || !(match.subject->of_cell.buffers >= 10 * *old_buffers + 20)) continue;
    for (PartMatch& other : matches) {
      if (&other == &match || (other.is_script() && other.script == match.script))
        other.reads_far_more = true;
    }
  }
  return matches;
}

bool have_comparable_times(const Pair& pair) {
  const auto is_sound = [](const Cell& cell) {
    return unfinished(cell).empty() && unsound(cell).empty();
  };
  const auto load_of = [](const Cell& cell) {
    return std::tie(cell.clients, cell.connections, cell.style, cell.conditions["rate"]);
  };
  return is_sound(*pair.reference) && is_sound(*pair.subject) &&
         load_of(*pair.reference) == load_of(*pair.subject);
}

/// Of the runs in which it ran often enough to have that figure. The rounds are left out: the
/// parts of one run share its noise, which would pass for drift.
LogSample log_speeds_of(const Part& part, bool by_p99) {
  LogSample sample{&part, {}, {}, 0.008};
  for (const PartRun& run : part.of_cell.runs) {
    const std::optional<double> time = by_p99 ? run.p99_ms : run.p50_ms;
    if (time > 0 && (!by_p99 || run.count >= 100)) sample.logs.push_back(-std::log(*time));
  }
  return sample;
}

void judge_together(const std::vector<PartMatch*>& matches, bool by_p99, double rate) {
  ChangeTests tests;
  for (PartMatch* match : matches) {
    // Statements are not always timed, and earlier releases kept no times by run.
    if (match->reference->of_cell.runs.empty() || match->subject->of_cell.runs.empty()) continue;
    const LogSample reference = log_speeds_of(*match->reference, by_p99);
    const LogSample subject = log_speeds_of(*match->subject, by_p99);
    results::Change& change = by_p99 ? match->latency : match->change;
    change.verdict = Verdict::too_few_runs;
    if (!reference.logs.empty() && !subject.logs.empty()) tests.add(change, reference, subject);
  }
  tests.give_verdicts(rate);
}

void doubt_if_rare(PartMatch& match) {
  const std::int64_t count =
      std::min(match.reference->latency.count(), match.subject->latency.count());
  results::Change& change = match.change;
  if (count >= fewest_executions || is_clear(change) || change.verdict == Verdict::not_compared)
    return;
  change.verdict = Verdict::too_few_runs;
  change.remark = count == 0 ? "never ran on one side" : "ran only " + counted(count, "time");
}

/// "scans users", "uses users_email". Only what `other` does not do too.
std::string own_scans(const Part& part, const Part& other, const char* scans, const char* uses) {
  Strings phrases;
  for (const results::TableScan& scan : part.of_cell.scans) {
    if (!contains(other.of_cell.scans, scan))
      add_once(phrases, scan.index.empty() ? scans + scan.table : uses + scan.index);
  }
  return in_a_list(phrases);
}

}  // namespace

bool PartMatch::has_new_plan() const {
  const std::string& before = reference->of_cell.plan;
  const std::string& after = subject->of_cell.plan;
  return !before.empty() && !after.empty() && before != after;
}

bool PartMatch::has_lost(double share) const {
  return change.verdict == Verdict::slower && change.ratio <= 1 - share &&
         (is_script() || ratio_of_script <= 1 - share);
}

std::vector<std::vector<PartMatch>> judge_parts(const std::vector<Pair>& pairs) {
  std::vector<std::vector<PartMatch>> all;
  all.reserve(pairs.size());
  std::vector<PartMatch*> suspects;
  std::vector<PartMatch*> others;
  for (const Pair& pair : pairs) {
    std::vector<PartMatch>& matches = all.emplace_back(part_matches(pair));
    if (!have_comparable_times(pair)) continue;
    for (PartMatch& match : matches) (match.reads_far_more ? suspects : others).push_back(&match);
  }
  // Their buffers single these out, and not their times, so the number of the others is no doubt.
  judge_together(suspects, false, false_alarm_rate);
  judge_together(others, false, false_alarm_rate_of_parts);
  results::add(others, suspects);
  judge_together(others, true, false_alarm_rate_of_parts);
  for (PartMatch* match : others) doubt_if_rare(*match);
  return all;
}

std::string describe_new_plan(const PartMatch& match) {
  if (match.is_script() || (!match.has_new_plan() && !match.reads_far_more)) return {};
  const results::PartFindings& before = match.reference->of_cell;
  const results::PartFindings& after = match.subject->of_cell;
  const std::string now = own_scans(*match.subject, *match.reference, "scans ", "uses ");
  const std::string then = own_scans(*match.reference, *match.subject, "scanned ", "used ");
  std::string text = match.place;
  if (!match.has_new_plan()) {
    text += " has the same plan.";
  } else if (now.empty() || then.empty()) {
    text += fmt::format(" now runs as {}; it was {}.", one_line(after.plan, 120),
                        one_line(before.plan, 120));
  } else {
    text += fmt::format(" now {}; it {}.", now, then);
  }
  if (before.buffers && after.buffers && before.buffers != after.buffers) {
    text += fmt::format(" {} became {}.", counted(*before.buffers, "buffer"),
                        with_commas(*after.buffers));
  }
  return text;
}

}  // namespace pgconc::analysis
