#include "pgconc/sql/parameters.hpp"

#include "token_reader.hpp"

namespace pgconc::sql {
namespace {

bool is_parameter(const Token& token) {
  return token.kind == Token::Kind::parameter;
}

bool is_argument(const TokenReader& at) {
  if (!is_any(at.peek(-1), {"(", ",", "from", "for"}) ||
      !is_any(at.peek(1), {")", ",", "from", "for"}))
    return false;
  int depth = 0;
  for (std::ptrdiff_t back = 1; back < static_cast<std::ptrdiff_t>(at.position()); ++back) {
    if (at.peek(-back).is(")")) ++depth;
    if (!at.peek(-back).is("(") || --depth >= 0) continue;
    // These pass a value on as it is.
    const Token& function = at.peek(-back - 1);
    return function.is_name() &&
           !is_any(function, {"values", "in", "row", "as", "from", "join", "using", "select",
                              "exists", "coalesce", "nullif"});
  }
  return false;
}

bool type_matters(const TokenReader& at, bool is_number) {
  if (at.position() == 0 || at.peek(1).is("::")) return false;
  for (const std::ptrdiff_t step : {-1, 1}) {
    std::string sign;
    std::ptrdiff_t other = step;
    for (; is_any(at.peek(other), {"<", ">", "="}); other += step) sign += at.peek(other).text;
    const bool orders = contains(sign, '<') != contains(sign, '>');
    if (orders && (is_number || is_parameter(at.peek(other)))) return true;
  }
  return is_number && (at.peek(-1).is("by") || is_argument(at) || at.peek(1).is("between"));
}

}  // namespace

bool has_parameter(const Statement& statement) {
  return any_of(statement.tokens, is_parameter);
}

bool role_depends_on_parameter(const Statement& statement) {
  const bool is_plain = statement.role == Role::other || statement.role == Role::call;
  return is_plain ? is_parameter(statement.tokens.front()) : has_parameter(statement);
}

std::vector<std::size_t> parameters_whose_type_matters(const Statement& statement,
                                                       const std::vector<bool>& is_number) {
  std::vector<std::size_t> numbers;
  for (TokenReader reader(statement); !reader.at_end(); reader.take()) {
    if (!is_parameter(reader.peek())) continue;
    const std::size_t number = parameter_number(reader.peek().text);
    if (number - 1 < is_number.size() && type_matters(reader, is_number[number - 1]))
      numbers.push_back(number);
  }
  return numbers;
}

}  // namespace pgconc::sql
