#pragma once

#include "pgconc/base/random.hpp"
#include "pgconc/script/script.hpp"

namespace pgconc::script {

/// Chooses a script's inputs in place of the generator, whatever their distribution.
class Draws {
 public:
  virtual ~Draws() = default;
  /// From `low` to `high`, both included.
  virtual std::int64_t integer(std::int64_t low, std::int64_t high) = 0;
  /// Below `samples.rows()`.
  virtual std::size_t row(const Samples& samples) = 0;
};

/// One client's variables and generator. It owns nothing.
struct Scope {
  const Symbols& symbols;
  Variable* variables;  ///< one for each of `symbols`
  Random& random;
  Draws* draws = nullptr;
};

/// All of these throw `EvaluationError`, where pgbench would abort the client.
Value evaluate(const Expression& expression, const Scope& scope);

/// As \if sees a value: NULL, false and zero are false.
bool is_true(const Value& value);

/// Whether a `jump` or `jump_unless` command goes to its target.
inline bool takes_jump(const Command& command, const Scope& scope) {
  return command.kind == Command::Kind::jump || !is_true(evaluate(command.expression, scope));
}

/// Runs a \fresh command. The key depends on the client's variables alone, and not on `draws`.
void make_fresh(const Command& command, const Scope& scope);

/// Runs a `set`, `sample` or `fresh` command.
void assign(const Command& command, const Scope& scope);

/// The length of a \sleep command.
Duration sleep_length(const Command& command, const Scope& scope);

/// The variable in `slot`, which must be set.
const Variable& read_variable(Slot slot, const Scope& scope);

/// The same, but null for an optional one that is not set.
inline const Variable* find_variable(const Reference& reference, const Scope& scope) {
  const bool is_absent = reference.is_optional && !scope.variables[reference.slot].is_set();
  return is_absent ? nullptr : &read_variable(reference.slot, scope);
}

/// Replaces `text` by the command with its variables pasted in, as the simple protocol needs it.
void substitute(const Sql& sql, const Scope& scope, std::string& text);

}  // namespace pgconc::script
