#include "pgconc/script/evaluator.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <limits>

#include "distributions.hpp"
#include "expression_parser.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/script/debug.hpp"

namespace pgconc::script {
namespace {

using Integer = std::int64_t;

bool is_null(const Value& value) {
  return std::holds_alternative<std::monostate>(value);
}
bool is_double(const Value& value) {
  return std::holds_alternative<double>(value);
}
std::string_view type_name(const Value& value) {
  constexpr std::string_view names[] = {"null", "boolean", "int", "double"};
  return names[value.index()];
}

[[noreturn]] void fail_coercion(const Value& value, std::string_view type) {
  throw EvaluationError(fmt::format("cannot coerce {} to {}", type_name(value), type));
}

bool as_boolean(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  fail_coercion(value, "boolean");
}

Integer as_integer(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) return *integer;
  if (!is_double(value)) fail_coercion(value, "int");
  const double rounded = std::rint(std::get<double>(value));
  if (!(rounded >= -0x1p63 && rounded < 0x1p63)) {
    throw EvaluationError(fmt::format("double to int overflow for {}", rounded));
  }
  return static_cast<Integer>(rounded);
}

double as_double(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) return static_cast<double>(*integer);
  if (!is_double(value)) fail_coercion(value, "double");
  return std::get<double>(value);
}

Integer integer_arithmetic(Operation operation, Integer left, Integer right) {
  const auto fail = [](std::string_view name) {
    throw EvaluationError(fmt::format("bigint {} out of range", name));
  };
  Integer result = 0;
  switch (operation) {
    case Operation::add:
      if (__builtin_add_overflow(left, right, &result)) fail("add");
      return result;
    case Operation::subtract:
      if (__builtin_sub_overflow(left, right, &result)) fail("sub");
      return result;
    case Operation::multiply:
      if (__builtin_mul_overflow(left, right, &result)) fail("mul");
      return result;
    default:
      if (right == 0) throw EvaluationError("division by zero");
      // The lowest integer over -1 traps in hardware, even for the remainder.
      if (operation == Operation::modulo) return right == -1 ? 0 : left % right;
      if (right == -1 && left == std::numeric_limits<Integer>::min()) fail("div");
      return left / right;
  }
}

double double_arithmetic(Operation operation, double left, double right) {
  if (operation == Operation::add) return left + right;
  if (operation == Operation::subtract) return left - right;
  return operation == Operation::multiply ? left * right : left / right;
}

template <typename Number>
bool compare(Operation operation, Number left, Number right) {
  if (operation == Operation::equal) return left == right;
  if (operation == Operation::not_equal) return left != right;
  return operation == Operation::less ? left < right : left <= right;
}

/// Shifts count modulo 64, which is what pgbench does on x86-64 and AArch64.
Integer bitwise(Operation operation, Integer left, Integer right) {
  if (operation == Operation::bit_and) return left & right;
  if (operation == Operation::bit_or) return left | right;
  if (operation == Operation::bit_xor) return left ^ right;
  if (operation == Operation::shift_right) return left >> (right & 63);
  return static_cast<Integer>(static_cast<std::uint64_t>(left) << (right & 63));
}

template <typename Convert>
Value extreme(Operation operation, const Value* values, std::size_t count, Convert convert) {
  auto best = convert(values[0]);
  for (std::size_t i = 1; i < count; ++i) {
    const auto next = convert(values[i]);
    if (!(operation == Operation::least ? best < next : best > next)) best = next;
  }
  return best;
}

Value absolute(const Value& value) {
  // Negative zero and the lowest integer stay as they are, as in pgbench.
  const auto* integer = std::get_if<Integer>(&value);
  if (integer == nullptr) return as_double(value) < 0 ? -as_double(value) : as_double(value);
  return *integer < 0 ? static_cast<Integer>(0 - static_cast<std::uint64_t>(*integer)) : *integer;
}

/// The script asked for this output, as it does of pgbench.
Value debug(const Value& value) {
  if (MutedDebug::applies()) return value;
  std::string line = fmt::format("debug: {}", type_name(value));
  if (!is_null(value)) append_text(line += ' ', value);
  write_all(STDERR_FILENO, line + "\n");
  return value;
}

Value draw(Operation operation, const Value* values, const Scope& scope) {
  const Range range(as_integer(values[0]), as_integer(values[1]));
  if (scope.draws != nullptr) return scope.draws->integer(range.low, as_integer(values[1]));
  Random& random = scope.random;
  if (operation == Operation::random) return draw_uniform(random, range);
  const double parameter = as_double(values[2]);
  if (operation == Operation::random_exponential) return draw_exponential(random, range, parameter);
  if (operation == Operation::random_gaussian) return draw_gaussian(random, range, parameter);
  return draw_zipfian(random, range, parameter);
}

/// Applies an operation that needs all of its arguments.
[[gnu::noinline]] Value apply(Operation operation, const Value* values, std::size_t count,
                              const Scope& scope) {
  const Value& first = values[0];
  const Value& second = values[1];
  if (operation == Operation::is) return first == second;
  if (operation == Operation::debug) return debug(first);
  if (std::any_of(values, values + count, is_null)) return {};
  const bool has_double = std::any_of(values, values + count, is_double);
  switch (operation) {
    case Operation::add:
    case Operation::subtract:
    case Operation::multiply:
    case Operation::divide:
      if (has_double) return double_arithmetic(operation, as_double(first), as_double(second));
      [[fallthrough]];
    case Operation::modulo:
      return integer_arithmetic(operation, as_integer(first), as_integer(second));
    case Operation::equal:
    case Operation::not_equal:
    case Operation::less:
    case Operation::less_or_equal:
      return has_double ? compare(operation, as_double(first), as_double(second))
                        : compare(operation, as_integer(first), as_integer(second));
    case Operation::bit_and:
    case Operation::bit_or:
    case Operation::bit_xor:
    case Operation::shift_left:
    case Operation::shift_right:
      return bitwise(operation, as_integer(first), as_integer(second));
    case Operation::least:
    case Operation::greatest:
      return has_double ? extreme(operation, values, count, as_double)
                        : extreme(operation, values, count, as_integer);
    case Operation::logical_not:
      return !as_boolean(first);
    case Operation::abs:
      return absolute(first);
    case Operation::pi:
      return M_PI;
    case Operation::sqrt:
      return std::sqrt(as_double(first));
    case Operation::ln:
      return std::log(as_double(first));
    case Operation::exp:
      return std::exp(as_double(first));
    case Operation::pow:
      return std::pow(as_double(first), as_double(second));
    case Operation::to_int:
      return as_integer(first);
    case Operation::to_double:
      return as_double(first);
    case Operation::hash_murmur2:
      return hash_murmur2(as_integer(first), as_integer(second));
    case Operation::hash_fnv1a:
      return hash_fnv1a(as_integer(first), as_integer(second));
    case Operation::permute:
      return permute(as_integer(first), as_integer(second), as_integer(values[2]));
    default:
      return draw(operation, values, scope);
  }
}

[[gnu::noinline]] Value value_of(Slot slot, const Scope& scope) {
  const Variable& variable = read_variable(slot, scope);
  if (const std::optional<Value> value = variable.value()) return *value;
  // The text may be from the user's rows, and the message goes into the results.
  throw EvaluationError(fmt::format("variable :{} holds text, which is not a number or a boolean",
                                    scope.symbols.names()[slot]));
}

/// Unlike in SQL, a NULL on the left gives NULL whatever is on the right.
Value logical(const Expression& expression, const Scope& scope) {
  const bool decisive = expression.operation == Operation::logical_or;
  for (const Expression& argument : expression.arguments) {
    const Value value = evaluate(argument, scope);
    if (is_null(value) || as_boolean(value) == decisive) return value;
  }
  return !decisive;
}

}  // namespace

Value evaluate(const Expression& expression, const Scope& scope) {
  const std::vector<Expression>& arguments = expression.arguments;
  switch (expression.operation) {
    case Operation::constant:
      return expression.constant;
    case Operation::variable:
      return value_of(expression.slot, scope);
    case Operation::is_set:
      return scope.variables[expression.slot].is_set();
    case Operation::logical_and:
    case Operation::logical_or:
      return logical(expression, scope);
    case Operation::choose:
      for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
        if (is_true(evaluate(arguments[i], scope))) return evaluate(arguments[i + 1], scope);
      }
      return evaluate(arguments.back(), scope);
    default:
      Value values[most_arguments];
      for (std::size_t i = 0; i < arguments.size(); ++i) values[i] = evaluate(arguments[i], scope);
      return apply(expression.operation, values, arguments.size(), scope);
  }
}

bool is_true(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  return !is_null(value) && as_double(value) != 0;
}

void assign(const Command& command, const Scope& scope) {
  if (command.kind == Command::Kind::set)
    return scope.variables[command.slot].set(evaluate(command.expression, scope));
  if (command.kind == Command::Kind::fresh) return make_fresh(command, scope);
  const Samples& samples = *command.samples;
  const std::size_t row =
      scope.draws != nullptr ? scope.draws->row(samples) : scope.random.up_to(samples.rows() - 1);
  for (std::size_t column = 0; column < command.columns.size(); ++column) {
    scope.variables[command.columns[column]].set_sampled(samples.cell(row, column));
  }
}

Duration sleep_length(const Command& command, const Scope& scope) {
  const double amount = std::trunc(as_double(evaluate(command.expression, scope)));
  const double seconds = amount * to_seconds(command.unit);
  if (!(seconds <= 365 * 86'400.0)) throw EvaluationError("\\sleep is longer than a year");
  return from_seconds(std::max(seconds, 0.0));
}

const Variable& read_variable(Slot slot, const Scope& scope) {
  const Variable& variable = scope.variables[slot];
  if (!variable.is_set()) {
    throw EvaluationError(fmt::format("variable :{} is not set", scope.symbols.names()[slot]));
  }
  return variable;
}

void substitute(const Sql& sql, const Scope& scope, std::string& text) {
  text = sql.pieces[0];
  for (std::size_t i = 0; i < sql.references.size(); ++i) {
    const std::size_t start = text.size();
    const Reference& reference = sql.references[i];
    const Variable* const variable = find_variable(reference, scope);
    if (variable == nullptr) {
      text.append(":").append(scope.symbols.names()[reference.slot]);
    } else if (reference.is_name) {
      std::string name;
      variable->append_to(name);
      text += '"' + replace_all(name, "\"", "\"\"") + '"';
    } else if (variable->is_literal() || reference.is_quoted) {
      variable->append_quoted_to(text);
    } else {
      variable->append_to(text);
    }
    // A negative number after a minus sign would otherwise start a comment.
    if (start > 0 && text[start - 1] == '-' && text[start] == '-' && !reference.is_in_text)
      text.insert(start, 1, ' ');
    text += sql.pieces[i + 1];
  }
}

}  // namespace pgconc::script
