#include "gate_choice.hpp"

#include <set>

#include "../terminal/console.hpp"
#include "pgconc/base/units.hpp"

namespace pgconc::cli {
namespace {

double parse_threshold(const std::string& text) {
  const double threshold = parse_percentage(text);
  if (threshold >= 1) throw UsageError("throughput cannot fall by 100% or more");
  return threshold;
}

template <typename Cells>
std::string how_many(const Cells& cells) {
  return counted(static_cast<std::int64_t>(cells.size()), "cell");
}

}  // namespace

std::optional<results::GateRules> read_gate(const Settings& settings) {
  const results::GateRules rules{settings.parse("fail-on-regression", parse_threshold),
                                 settings.parse("fail-on-latency", parse_percentage),
                                 settings.flag("fail-on-unmatched")};
  if (!rules.threshold && !rules.latency_threshold && !rules.needs_partners) return std::nullopt;
  return rules;
}

Exit exit_for(const analysis::Gate& gate) {
  using Outcome = analysis::Gate::Outcome;
  std::set<const results::Cell*> worse(gate.regressed.begin(), gate.regressed.end());
  worse.insert(gate.broken.begin(), gate.broken.end());
  worse.insert(gate.latency_regressed.begin(), gate.latency_regressed.end());
  if (!gate.unmatched.empty()) {
    const std::string text = how_many(gate.unmatched) + " had no partner to be compared with";
    gate.rules.needs_partners ? print_error(text)
                              : print_warning(text + ". To fail on that, add --fail-on-unmatched");
  }
  if (!worse.empty()) print_error("REGRESSION in " + how_many(worse));
  if (gate.outcome == Outcome::passed) return Exit::done;
  if (gate.outcome == Outcome::failed) return Exit::check_failed;
  print_error("cannot tell whether anything regressed; the report says why");
  return Exit::incomplete;
}

}  // namespace pgconc::cli
