#include <fmt/core.h>

#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Verdict;

Note outcome(const results::Results& results, const results::Tuning& tuning) {
  const Cell* const reference = analysis::cell_at(results, tuning.reference);
  const Cell* const winner = analysis::cell_at(results, tuning.winner);
  const std::string probes = counted(tuning.probes.size(), "probe");
  if (reference == nullptr) return {"", "the search was cut short.", Tone::bad};
  if (winner == nullptr) {
    const char* const text =
        "none of {} finished, passed its checks and met the requirements without failing more "
        "transactions than the server's own value.";
    return {"", replace_all(text, "{}", probes), Tone::bad};
  }
  const bool is_pool = tuning.setting == plan::pool_size_axis;
  const std::string axis = (is_pool ? "" : std::string(plan::set_prefix)) + tuning.setting;
  const std::string own = axis_phrase(axis, reference->conditions[axis]);
  if (winner == reference) {
    return {"", fmt::format("no gain. The server's own {} was the best of {}.", own, probes)};
  }
  const results::Change& gain = tuning.gain;
  const std::string best =
      axis_phrase(axis, winner->conditions[axis]) + " was the best of " + probes;
  const bool is_recommended = analysis::recommended(results, tuning) == winner;
  if (!gain.ci95 && is_recommended) {
    return {"", fmt::format("{}, and meets the requirements, which the server's own {} does not. "
                            "No gain was measured: {}.",
                            best, own, gain.remark)};
  }
  if (!gain.ci95) return {"", best + ", but is not confirmed: " + gain.remark + ".", Tone::bad};
  const std::string change =
      analysis::is_clear(gain)
          ? fmt::format("{} (throughput ratio {}, with 95% confidence)",
                        worded_ratio_field(gain).text, interval_field(gain).text)
          : "not clearly faster";
  const std::string figures = fmt::format(
      "{}. In fresh runs it gave {} tps, against {} with the server's own {}: {}.", best,
      throughput_field(winner).text, throughput_field(reference).text, own, change);
  const bool is_faster = gain.verdict == Verdict::faster;
  if (is_recommended && is_faster) return {"", "a gain. " + figures, Tone::good};
  const char* const verdict =
      is_recommended ? "no clear gain, but only the winner meets the requirements. "
      : is_faster ? "no gain within the requirements, which the winner missed in its fresh runs. "
                  : "no gain. ";
  return {"", verdict + figures};
}

}  // namespace

NoteList tuning_conclusion(const Matrix& matrix) {
  if (analysis::has_capacity_search(matrix.results)) return {};
  return mapped(matrix.results.tunings, [&](const results::Tuning& tuning) {
    Note note = outcome(matrix.results, tuning);
    if (tuning.setting == plan::pool_size_axis)
      note.text = replace_all(note.text, "server's own", "starting");
    return Note{"Tuning:", said_of(Cell{tuning.conditions}, matrix.axes, note.text), note.tone};
  });
}

}  // namespace pgconc::report
