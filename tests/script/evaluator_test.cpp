#include "pgconc/script/evaluator.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <numeric>

#include "errors.hpp"
#include "script/distributions.hpp"

/// test_against_pgbench.py compares every operator and function with pgbench itself. Here is what
/// needs no server, and what pgbench cannot be asked.
namespace pgconc::script {
namespace {

using testing::HasSubstr;

/// An expression, in which the variable :text is `text`.
class Formula {
 public:
  explicit Formula(const std::string& expression, std::string_view text = "")
      : script_(parse("t.sql", "\\set result " + expression, symbols_)) {
    const Slot slot = symbols_.slot("text");
    variables_.resize(symbols_.names().size());
    variables_[slot].set_text(text);
  }

  Value next() {
    return evaluate(script_.commands.at(0).expression, {symbols_, variables_.data(), random_});
  }

 private:
  Symbols symbols_;
  Script script_;
  std::vector<Variable> variables_;
  Random random_{1};
};

Value integer(std::int64_t value) {
  return value;
}

std::string failure_of(const std::string& expression, std::string_view text = "") {
  return error_from<EvaluationError>([&] { Formula(expression, text).next(); });
}

/// Checks draws from 11 to 20 against the relative `weight` of the 1st to the 10th value.
template <typename Weight>
void expect_shape(const std::string& expression, Weight weight) {
  constexpr int draws = 100'000;
  Formula formula(expression);
  std::vector<int> counts(10);
  for (int i = 0; i < draws; ++i) ++counts.at(std::get<std::int64_t>(formula.next()) - 11);
  double total = 0;
  for (int rank = 1; rank <= 10; ++rank) total += weight(rank);
  for (int rank = 1; rank <= 10; ++rank) {
    const double expected = draws * weight(rank) / total;
    EXPECT_NEAR(counts[rank - 1], expected, 4 * std::sqrt(expected) + 1) << expression << rank;
  }
}

TEST(Evaluator, TypesAndPrecedenceArePgbenchs) {
  const std::vector<std::pair<std::string, Value>> cases = {
      {"1 + 2 * 3", integer(7)},  {"10 - 3 - 2", integer(5)}, {"-7 / 2", integer(-3)},
      {"7 / 2.0", 3.5},           {"-7 % 3", integer(-1)},    {"1 | 2 & 6", integer(2)},
      {"1 << 2 + 1", integer(8)}, {"~1 + 1", integer(-3)},    {"not 1 > 2", true},
      {"int(2.5)", integer(2)},   {"least(1, 2.5)", 1.0},     {"null + 1", Value()},
      {"null or true", Value()},  {"true or 1 / 0", true},    {"1 = null is null", true},
      {"pow(2, 3)", 8.0},         {"1 is true", false},       {"case when 0 then 1 end", Value()}};
  for (const auto& [text, value] : cases) EXPECT_EQ(Formula(text).next(), value) << text;
}

TEST(Evaluator, FailuresSayWhatWentWrong) {
  const std::vector<Refusal> cases = {{"9223372036854775807 + 1", "bigint add out of range"},
                                      {"-9223372036854775808 - 1", "bigint sub out of range"},
                                      {"4294967296 * 2147483648", "bigint mul out of range"},
                                      {"-9223372036854775808 / -1", "bigint div out of range"},
                                      {"1 % 0", "division by zero"},
                                      {"int(1e19)", "double to int overflow"},
                                      {"int(sqrt(-1))", "double to int overflow"},
                                      {"true + 1", "cannot coerce boolean to int"},
                                      {"not 1", "cannot coerce int to boolean"},
                                      {":missing", "variable :missing is not set"},
                                      {"random(2, 1)", "empty range"},
                                      {"random(0, 9223372036854775807)", "range is too large"},
                                      {"random_exponential(1, 9, 0)", "greater than zero"},
                                      {"random_gaussian(1, 9, 1.9)", "at least 2"},
                                      {"random_gaussian(1, 9, sqrt(-1))", "at least 2"},
                                      {"random_zipfian(1, 9, 1)", "[1.001, 1000]"},
                                      {"permute(1, 0, 1)", "greater than zero"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(failure_of(text), HasSubstr(message));
}

RC_GTEST_PROP(Evaluator, AProductIsExactOrAnError, (std::int64_t left, std::int32_t right)) {
  const std::string text = std::to_string(left) + " * " + std::to_string(right);
  // 64 bits of mantissa hold every product that fits a bigint exactly.
  const long double exact = static_cast<long double>(left) * right;
  if (exact < -0x1p63L || exact >= 0x1p63L) {
    RC_ASSERT(failure_of(text) == "bigint mul out of range");
  } else {
    RC_ASSERT(std::get<std::int64_t>(Formula(text).next()) == static_cast<std::int64_t>(exact));
  }
}

TEST(Variable, TextIsReadAsAValueWhenAnExpressionUsesIt) {
  const std::vector<std::pair<std::string, Value>> cases = {
      {"007", integer(7)}, {"1.50", 1.5},  {"t", true},       {"YES", true},
      {"f", false},        {"off", false}, {"NULL", Value()}, {"-Infinity", -HUGE_VAL}};
  for (const auto& [text, value] : cases) EXPECT_EQ(Formula(":text", text).next(), value) << text;
  for (const char* text : {"", "o", "12abc", "9223372036854775808"}) {
    EXPECT_THAT(failure_of(":text", text), HasSubstr("not a number or a boolean")) << text;
  }
}

TEST(Variable, TextGoesBackIntoSqlAsItCameAndACopyKeepsIt) {
  Variable variable;
  variable.set_text("0.10000000000000000001");
  const Variable copy = variable;
  variable.set_text("other");
  std::string text;
  copy.append_to(text);
  EXPECT_EQ(text, "0.10000000000000000001");
}

TEST(Distributions, RandomIsUniformWithBothEndsIncluded) {
  expect_shape("random(11, 20)", [](int /*rank*/) { return 1.0; });
}

TEST(Distributions, ExponentialFollowsTheManual) {
  for (const double parameter : {0.000001, 1.0, 8.0}) {
    expect_shape("random_exponential(11, 20, " + std::to_string(parameter) + ")",
                 [&](int rank) { return std::exp(-parameter * rank / 10); });
  }
}

TEST(Distributions, GaussianFollowsTheManual) {
  for (const double parameter : {2.0, 5.0}) {
    const auto below = [&](int edge) { return std::erf(parameter * (edge - 5) / 5 / M_SQRT2); };
    expect_shape("random_gaussian(11, 20, " + std::to_string(parameter) + ")",
                 [&](int rank) { return below(rank) - below(rank - 1); });
  }
}

TEST(Distributions, ZipfianFollowsTheManual) {
  for (const double parameter : {1.001, 1.2, 2.5, 1000.0}) {
    expect_shape("random_zipfian(11, 20, " + std::to_string(parameter) + ")",
                 [&](int rank) { return std::pow(rank, -parameter); });
  }
}

TEST(Distributions, DrawsStayInsideEvenTheWidestRanges) {
  Random random(1);
  const std::vector<std::pair<std::int64_t, std::int64_t>> ranges = {
      {5, 5}, {1, INT64_MAX}, {INT64_MIN, -2}, {INT64_MAX - 1, INT64_MAX}};
  for (const auto& [low, high] : ranges) {
    const Range range(low, high);
    for (int i = 0; i < 1000; ++i) {
      for (const std::int64_t draw :
           {draw_uniform(random, range), draw_exponential(random, range, 1e-300),
            draw_gaussian(random, range, 2), draw_zipfian(random, range, 1.001)}) {
        ASSERT_TRUE(low <= draw && draw <= high) << draw;
      }
    }
  }
}

TEST(Distributions, HashesGiveTheManualsExamples) {
  EXPECT_EQ(hash_murmur2(10, 5432), -5817877081768721676);
  EXPECT_EQ(hash_fnv1a(10, 5432), -7793829335365542153);
}

RC_GTEST_PROP(Distributions, PermuteReachesEveryValueOnce, (std::int64_t seed)) {
  const auto size = *rc::gen::inRange<std::int64_t>(1, 300);
  std::vector<std::int64_t> inputs(size);
  std::iota(inputs.begin(), inputs.end(), 0);
  std::vector<std::int64_t> outputs = inputs;
  for (std::int64_t& value : outputs) value = permute(value, size, seed);
  std::sort(outputs.begin(), outputs.end());
  RC_ASSERT(outputs == inputs);
}

}  // namespace
}  // namespace pgconc::script
