#include "pgconc/analysis/tuning.hpp"

#include "pgconc/analysis/change.hpp"

namespace pgconc::analysis {
namespace {

bool complies(const Cell& cell) {
  return cell.compliance ? cell.compliance->ok : has_throughput(cell);
}

}  // namespace

const Cell* cell_at(const results::Results& results, std::optional<std::int64_t> index) {
  const auto position = static_cast<std::size_t>(index.value_or(-1));
  return position < results.cells.size() ? &results.cells[position] : nullptr;
}

void judge_tunings(results::Results& results) {
  std::vector<Pair> pairs;
  std::vector<results::Tuning*> judged;
  for (results::Tuning& tuning : results.tunings) {
    const Pair pair{cell_at(results, tuning.reference), cell_at(results, tuning.winner)};
    if (pair.reference == nullptr || pair.subject == nullptr || pair.subject == pair.reference)
      continue;
    pairs.push_back(pair);
    judged.push_back(&tuning);
  }
  const std::vector<results::Change> changes =
      judge(pairs, "the server's own value", Pairing::by_round);
  for (std::size_t i = 0; i < changes.size(); ++i) judged[i]->gain = changes[i];
}

const Cell* recommended(const results::Results& results, const results::Tuning& tuning) {
  const Cell* const reference = cell_at(results, tuning.reference);
  const Cell* const winner = cell_at(results, tuning.winner);
  if (tuning.is_capacity) return winner;
  if (reference == nullptr || winner == nullptr || !complies(*winner)) return reference;
  return tuning.gain.verdict == results::Verdict::faster || !complies(*reference) ? winner
                                                                                  : reference;
}

bool is_passed_over(const results::Results& results, const Cell& cell) {
  return !plan::is_null(cell.conditions[plan::phase_axis]) &&
         none_of(results.tunings,
                 [&](const auto& tuning) { return recommended(results, tuning) == &cell; });
}

}  // namespace pgconc::analysis
