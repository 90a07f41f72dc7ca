#include "variables.hpp"

#include "pgconc/base/random.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::workloads {
namespace {

Variables automatic_variables(std::uint64_t seed) {
  return {{"client_id", std::int64_t{0}},
          {"exploring", std::string("false")},
          {"random_seed", static_cast<std::int64_t>(seed)},
          {"default_seed", static_cast<std::int64_t>(Random(seed).next())}};
}

}  // namespace

Variables variables_of(const plan::Conditions& conditions) {
  Variables variables;
  for (const auto& [axis, value] : conditions.values()) {
    const std::optional<std::string> name = plan::variable_of(axis);
    if (name && !plan::is_null(value)) variables[*name] = value;
  }
  return variables;
}

std::vector<script::Variable> initial_variables(const script::Symbols& symbols,
                                                const Variables& variables, std::uint64_t seed) {
  Variables all = variables;
  all.merge(automatic_variables(seed));
  std::vector<script::Variable> initial(symbols.names().size());
  for (const auto& [name, value] : all) {
    const std::optional<script::Slot> slot = symbols.find(name);
    if (!slot) continue;
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      initial[*slot].set(*integer);
    } else {
      initial[*slot].set_text(plan::to_text(value));
    }
  }
  return initial;
}

void play_once(const script::Script& script, const script::Symbols& symbols,
               const Variables& variables, std::uint64_t seed,
               const std::function<void(std::size_t, const script::Scope&)>& perform) {
  using Kind = script::Command::Kind;
  std::vector<script::Variable> values = initial_variables(symbols, variables, seed);
  Random random(seed);
  const script::Scope scope{symbols, values.data(), random};
  for (std::size_t next = 0; next < script.commands.size();) {
    const script::Command& command = script.commands[next++];
    try {
      if (command.kind == Kind::set || command.kind == Kind::sample ||
          command.kind == Kind::fresh) {
        script::assign(command, scope);
      } else if (command.kind != Kind::jump && command.kind != Kind::jump_unless) {
        perform(next - 1, scope);
      } else if (script::takes_jump(command, scope)) {
        next = command.target;
      }
    } catch (const script::EvaluationError& error) {
      throw RunError(command.location.with(error.what()));
    }
  }
}

std::set<std::string> with_automatic_names(std::set<std::string> defined) {
  for (const auto& entry : automatic_variables(0)) defined.insert(entry.first);
  for (const plan::Axis& axis : plan::axes()) {
    if (axis.is(plan::Axis::variable)) defined.emplace(axis.name);
  }
  return defined;
}

Variables counter_variables(const results::Counters& counters) {
  return {{"committed", counters.committed},
          {"rolled_back", counters.rolled_back},
          {"failed", counters.failed},
          {"unknown", counters.unknown},
          {"retries", counters.retries}};
}

}  // namespace pgconc::workloads
