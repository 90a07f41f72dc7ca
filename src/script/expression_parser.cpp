#include "expression_parser.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

#include "pgconc/base/text.hpp"

namespace pgconc::script {
namespace {

/// pgbench's precedence, loosest first. Tests and comparisons do not chain.
enum Level : int {
  any,
  logical_or,
  logical_and,
  negation,
  test,
  comparison,
  bits,
  sum,
  product,
  sign
};

struct Infix {
  std::string_view spelling;
  Level level;
  Operation operation;
  bool swapped = false;  ///< a > b is b < a
};

// clang-format off
constexpr Infix infixes[] = {
    {"or", logical_or, Operation::logical_or}, {"and", logical_and, Operation::logical_and},
    {"is", test, Operation::is}, {"isnull", test, Operation::is}, {"notnull", test, Operation::is},
    {"=", comparison, Operation::equal}, {"<>", comparison, Operation::not_equal},
    {"!=", comparison, Operation::not_equal}, {"<", comparison, Operation::less},
    {"<=", comparison, Operation::less_or_equal}, {">", comparison, Operation::less, true},
    {">=", comparison, Operation::less_or_equal, true},
    {"|", bits, Operation::bit_or}, {"#", bits, Operation::bit_xor}, {"&", bits, Operation::bit_and},
    {"<<", bits, Operation::shift_left}, {">>", bits, Operation::shift_right},
    {"+", sum, Operation::add}, {"-", sum, Operation::subtract},
    {"*", product, Operation::multiply}, {"/", product, Operation::divide}, {"%", product, Operation::modulo},
};
// clang-format on

struct Function {
  std::string_view name;
  Operation operation;
  std::size_t fewest;
  std::size_t most;
  bool seeded = false;  ///< its last argument defaults to :default_seed
};

constexpr Function functions[] = {
    {"abs", Operation::abs, 1, 1},
    {"debug", Operation::debug, 1, 1},
    {"double", Operation::to_double, 1, 1},
    {"exp", Operation::exp, 1, 1},
    {"greatest", Operation::greatest, 1, most_arguments},
    {"hash", Operation::hash_murmur2, 1, 2, true},
    {"hash_fnv1a", Operation::hash_fnv1a, 1, 2, true},
    {"hash_murmur2", Operation::hash_murmur2, 1, 2, true},
    {"int", Operation::to_int, 1, 1},
    {"least", Operation::least, 1, most_arguments},
    {"ln", Operation::ln, 1, 1},
    {"mod", Operation::modulo, 2, 2},
    {"permute", Operation::permute, 2, 3, true},
    {"pi", Operation::pi, 0, 0},
    {"pow", Operation::pow, 2, 2},
    {"power", Operation::pow, 2, 2},
    {"random", Operation::random, 2, 2},
    {"random_exponential", Operation::random_exponential, 3, 3},
    {"random_gaussian", Operation::random_gaussian, 3, 3},
    {"random_zipfian", Operation::random_zipfian, 3, 3},
    {"sqrt", Operation::sqrt, 1, 1},
};

struct ExpressionToken {
  enum class Kind { end, number, variable, word, symbol };
  Kind kind = Kind::end;
  std::string text;  ///< in lower case
  SourceLocation location;
  Slot slot = 0;
  std::string_view typed;  ///< a word, in its own case
};

std::string_view take_number(ScriptCursor& cursor) {
  std::size_t length = 0;
  const auto skip_digits = [&] {
    while (is_digit(cursor.peek(length))) ++length;
  };
  skip_digits();
  if (cursor.peek(length) == '.') {
    ++length;
    skip_digits();
  }
  if (cursor.peek(length) == 'e' || cursor.peek(length) == 'E') {
    const std::size_t mark =
        cursor.peek(length + 1) == '+' || cursor.peek(length + 1) == '-' ? 2 : 1;
    if (is_digit(cursor.peek(length + mark))) {
      length += mark;
      skip_digits();
    }
  }
  return cursor.take(length);
}

ExpressionToken read_token(ScriptCursor& cursor) {
  cursor.skip_blanks();
  const SourceLocation start = cursor.location();
  if (cursor.at_line_end()) return {ExpressionToken::Kind::end, "", start};
  if (cursor.sees_variable()) {
    return {ExpressionToken::Kind::variable, "", start, cursor.take_variable().slot};
  }
  if (starts_name(cursor.peek())) {
    const std::string_view word = cursor.take_while(continues_name);
    return {ExpressionToken::Kind::word, to_lower(word), start, 0, word};
  }
  if (is_digit(cursor.peek(cursor.peek() == '.' ? 1 : 0))) {
    return {ExpressionToken::Kind::number, std::string(take_number(cursor)), start};
  }
  constexpr std::string_view pairs[] = {"<>", "!=", "<=", ">=", "<<", ">>"};
  const std::size_t length = contains(pairs, cursor.rest().substr(0, 2)) ? 2 : 1;
  return {ExpressionToken::Kind::symbol, std::string(cursor.take(length)), start};
}

Expression constant(Value value) {
  return {Operation::constant, value};
}

class ExpressionParser {
 public:
  explicit ExpressionParser(ScriptCursor& cursor) : cursor_(cursor), token_(read_token(cursor)) {}

  Expression parse_all() {
    Expression expression = parse(any);
    if (token_.kind != ExpressionToken::Kind::end)
      fail_expecting("an operator or the end of the line");
    return expression;
  }

 private:
  /// Reads operands joined by operators that bind tighter than `floor`.
  Expression parse(Level floor) {
    if (++nesting_ > deepest_nesting) fail_too_deep();
    Expression left = parse_operand();
    Level previous = any;
    for (const Infix* infix = next_infix(); infix != nullptr && infix->level > floor;
         infix = next_infix()) {
      if (infix->level == comparison && previous == comparison) {
        fail_at(token_.location, "comparisons do not chain; use parentheses or AND");
      }
      previous = infix->level;
      advance();
      if (infix->level == test) {
        left = finish_test(std::move(left), infix->spelling);
        continue;
      }
      Expression right = parse(infix->level);
      if (infix->swapped) std::swap(left, right);
      left = apply(infix->operation, std::move(left), std::move(right));
    }
    --nesting_;
    return left;
  }

  Expression finish_test(Expression subject, std::string_view spelling) {
    bool negated = spelling == "notnull";
    Value expected;
    if (spelling == "is") {
      negated = accept("not");
      const std::optional<Value> named = accept_named_constant();
      if (!named) fail_expecting("NULL, TRUE or FALSE");
      expected = *named;
    }
    Expression result = apply(Operation::is, std::move(subject), constant(expected));
    if (negated) return apply(Operation::logical_not, std::move(result));
    return result;
  }

  Expression parse_operand() {
    if (accept("(")) {
      Expression inner = parse(any);
      expect(")");
      return inner;
    }
    if (accept("+")) return parse(sign);
    if (accept("-")) {
      // The lowest integer has no positive counterpart to negate.
      if (accept("9223372036854775808")) return constant(std::numeric_limits<std::int64_t>::min());
      return apply(Operation::subtract, constant(std::int64_t{0}), parse(sign));
    }
    if (accept("~")) return apply(Operation::bit_xor, constant(std::int64_t{-1}), parse(bits));
    if (accept("not")) return apply(Operation::logical_not, parse(negation));
    if (accept("case")) return parse_case();
    if (const std::optional<Value> named = accept_named_constant()) return constant(*named);
    switch (token_.kind) {
      case ExpressionToken::Kind::variable:
        return {Operation::variable, {}, advance().slot};
      case ExpressionToken::Kind::number:
        return parse_number();
      case ExpressionToken::Kind::word:
        return parse_call();
      default:
        fail_expecting("a value");
    }
  }

  Expression parse_number() {
    const ExpressionToken token = advance();
    if (all_of(token.text, is_digit)) {
      if (const auto integer = to_integer(token.text)) return constant(*integer);
      fail_at(token.location, "bigint constant overflow");
    }
    if (const auto number = to_number(token.text)) return constant(*number);
    fail_at(token.location, "double constant overflow");
  }

  Expression parse_case() {
    std::vector<Expression> arguments;
    expect("when");
    do {
      arguments.push_back(parse(any));
      expect("then");
      arguments.push_back(parse(any));
    } while (accept("when"));
    arguments.push_back(accept("else") ? parse(any) : constant({}));
    expect("end");
    return make(Operation::choose, std::move(arguments));
  }

  Expression parse_call() {
    const ExpressionToken name = advance();
    if (!accept("(")) {
      fail_at(name.location, fmt::format("unexpected '{0}'; a variable is written :{0}",
                                         one_line(name.typed, 80)));
    }
    const Function& function = find_function(name);
    std::vector<Expression> arguments;
    if (!accept(")")) {
      do {
        arguments.push_back(parse(any));
      } while (accept(","));
      expect(")");
    }
    if (arguments.size() < function.fewest || arguments.size() > function.most) {
      const std::string from =
          function.fewest == function.most ? "" : fmt::format("{} to ", function.fewest);
      fail_at(name.location,
              fmt::format("{}() takes {}{}, not {}", name.text, from,
                          counted(static_cast<std::int64_t>(function.most), "argument"),
                          arguments.size()));
    }
    if (function.seeded && arguments.size() < function.most) {
      arguments.push_back(
          {Operation::variable, {}, cursor_.use_variable("default_seed", name.location).slot});
    }
    return make(function.operation, std::move(arguments));
  }

  const Function& find_function(const ExpressionToken& name) const {
    Strings names;
    for (const Function& function : functions) {
      if (function.name == name.text) return function;
      names.emplace_back(function.name);
    }
    fail_at(name.location, unknown_name("function", name.text, names));
  }

  template <typename... Arguments>
  Expression apply(Operation operation, Arguments... arguments) {
    std::vector<Expression> list;
    (list.push_back(std::move(arguments)), ...);
    return make(operation, std::move(list));
  }

  /// Bounding the depth here bounds the evaluator's stack, which on a fiber is small.
  Expression make(Operation operation, std::vector<Expression> arguments) {
    Expression node{operation, {}, 0, std::move(arguments)};
    for (const Expression& child : node.arguments) {
      node.depth = std::max(node.depth, child.depth + 1);
    }
    if (node.depth > deepest_nesting) fail_too_deep();
    return node;
  }

  const Infix* next_infix() const {
    return first_where(infixes, [&](const Infix& infix) { return infix.spelling == token_.text; });
  }

  std::optional<Value> accept_named_constant() {
    if (accept("null")) return Value();
    if (accept("true")) return Value(true);
    if (accept("false")) return Value(false);
    return std::nullopt;
  }

  ExpressionToken advance() { return std::exchange(token_, read_token(cursor_)); }

  bool accept(std::string_view text) {
    if (token_.text != text) return false;
    advance();
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail_expecting(fmt::format("'{}'", text));
  }

  [[noreturn]] void fail_expecting(std::string_view expected) const {
    const std::string found = token_.kind == ExpressionToken::Kind::end ? "the end of the line"
                              : token_.kind == ExpressionToken::Kind::variable
                                  ? "a variable"
                                  : fmt::format("'{}'", one_line(token_.text, 40));
    fail_at(token_.location,
            fmt::format("expected {}, found {}{}", expected, found,
                        token_.text == ";" ? "; a meta-command takes no semicolon" : ""));
  }

  [[noreturn]] void fail_too_deep() const {
    fail_at(token_.location,
            fmt::format("the expression nests deeper than the limit of {}", deepest_nesting));
  }

  ScriptCursor& cursor_;
  ExpressionToken token_;
  int nesting_ = 0;
};

}  // namespace

Expression read_expression(ScriptCursor& cursor) {
  return ExpressionParser(cursor).parse_all();
}

}  // namespace pgconc::script
