#include <fmt/core.h>

#include "../model/changes.hpp"
#include "../model/labels.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Verdict;

Note outcome(const results::Results& results, const results::Tuning& tuning) {
  const Cell* const reference = analysis::cell_at(results, tuning.reference);
  const Cell* const winner = analysis::cell_at(results, tuning.winner);
  const std::string probes = counted(tuning.probes.size(), "probe");
  if (reference == nullptr) return {"", "the search was cut short.", Tone::bad};
  if (winner == nullptr) {
    return {"",
            fmt::format("none of {} finished, passed its checks and met the requirements without "
                        "failing more transactions than the server's own value.",
                        probes),
            Tone::bad};
  }
  const bool is_pool = tuning.setting == plan::pool_size_axis;
  const std::string axis = (is_pool ? "" : std::string(plan::set_prefix)) + tuning.setting;
  const std::string own = axis_phrase(axis, reference->conditions[axis]);
  if (winner == reference) {
    return {"", fmt::format("no gain. The server's own {} was the best of {}.", own, probes)};
  }
  const results::Change& gain = tuning.gain;
  const std::string best = axis_phrase(axis, winner->conditions[axis]);
  if (!gain.ci95 && analysis::recommended(results, tuning) == winner) {
    return {"", fmt::format("{} was the best of {}, and meets the requirements, which the server's "
                            "own {} does not. No gain was measured: {}.",
                            best, probes, own, gain.remark)};
  }
  if (!gain.ci95) {
    return {
        "",
        fmt::format("{} was the best of {}, but is not confirmed: {}.", best, probes, gain.remark),
        Tone::bad};
  }
  const std::string change =
      analysis::is_clear(gain)
          ? fmt::format("{} (throughput ratio {}, with 95% confidence)",
                        worded_ratio_field(gain).text, interval_field(gain).text)
          : "not clearly faster";
  const std::string figures = fmt::format(
      "{} was the best of {}. In fresh runs it gave {} tps, against {} with the server's own {}: "
      "{}.",
      best, probes, throughput_field(winner).text, throughput_field(reference).text, own, change);
  if (analysis::recommended(results, tuning) == winner) {
    if (gain.verdict == Verdict::faster) return {"", "a gain. " + figures, Tone::good};
    return {"", "no clear gain, but only the winner meets the requirements. " + figures};
  }
  if (gain.verdict != Verdict::faster) return {"", "no gain. " + figures};
  return {"",
          "no gain within the requirements, which the winner missed in its fresh runs. " + figures};
}

std::vector<Note> searches(const Matrix& matrix) {
  std::vector<Note> notes;
  for (const results::Tuning& tuning : matrix.results.tunings) {
    Cell shared;
    shared.conditions = tuning.conditions;
    Note note = outcome(matrix.results, tuning);
    if (tuning.setting == plan::pool_size_axis)
      note.text = replace_all(note.text, "server's own", "starting");
    note.text.insert(0, describe_shared({&shared}, matrix.axes) + ": ");
    note.label = "Tuning:";
    notes.push_back(std::move(note));
  }
  return notes;
}

}  // namespace

const SectionKind tuning_section = alike_in_all_views(
    [](const Matrix& matrix) {
      return !matrix.results.tunings.empty() && !analysis::has_capacity_search(matrix.results);
    },
    /*build=*/nullptr, searches);

}  // namespace pgconc::report
