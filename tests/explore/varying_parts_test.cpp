#include "explore/search/varying_parts.hpp"

#include <gtest/gtest.h>

#include <ctime>

namespace pgconc::explore {
namespace {

std::optional<std::string> masked(const VaryingParts& parts, std::optional<std::string> value) {
  parts.mask(value);
  return value;
}

TEST(VaryingParts, LeavesOutOnlyTheMembersThatDiffer) {
  VaryingParts parts;
  EXPECT_TRUE(parts.learn({R"({"n": 1, "log": [{"at": "10:00:01"}]})"},
                          {R"({"n": 1, "log": [{"at": "10:00:02"}]})"}));
  const auto one = masked(parts, R"({"n": 1, "log": [{"at": "a"}, {"at": "b"}]})");
  EXPECT_EQ(one, masked(parts, R"({"n": 1, "log": [{"at": "c"}, {"at": "d"}]})"));
  EXPECT_NE(one, masked(parts, R"({"n": 2, "log": [{"at": "a"}, {"at": "b"}]})"));
  EXPECT_NE(one, masked(parts, R"({"n": 1, "log": [{"at": "a"}]})"));
}

TEST(VaryingParts, ExplainsClocksAndTokensAndNothingElse) {
  const std::string now = std::to_string(std::time(nullptr));
  const std::vector<std::tuple<std::string, std::string, bool>> cases = {
      {"2025-03-01 14:00:01.5+00", "2025-03-01 14:00:02+00", true},
      {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "b1eebc99-9c0b-4ef8-bb6d-6bb9bd380a12", true},
      {now + ".25", now + "125", true},
      {"17", "18", false},
      {"paid at 14:00:01", "paid at 14:00:02", false},
      {R"({"14:00:01": 1})", R"({"14:00:02": 1})", false},
  };
  for (const auto& [first, second, is_explained] : cases) {
    VaryingParts parts;
    EXPECT_EQ(parts.learn({first}, {second}), is_explained) << first;
    EXPECT_EQ(masked(parts, first), std::nullopt);
  }
}

}  // namespace
}  // namespace pgconc::explore
