#include "pgconc/results/server_text.hpp"

#include <gtest/gtest.h>

namespace pgconc::results {
namespace {

TEST(ServerText, LosesValuesAndKeepsNames) {
  const std::pair<ServerText, const char*> cases[] = {
      {{R"(invalid input value for enum mood: "sad")", "22P02"},
       R"(invalid input value for enum mood: "…")"},
      {{"ungültige Eingabesyntax für Typ integer: »geheim«", "22P02"},
       R"(ungültige Eingabesyntax für Typ integer: "…")"},
      {{"syntaxe en entrée invalide pour le type integer : « mot de passe »", "22P02"},
       R"(syntaxe en entrée invalide pour le type integer : " … ")"},
      {{R"(invalid input syntax for type integer: "!@#$%")", "22P02"},
       R"(invalid input syntax for type integer: "…")"},
      {{"value too long for type character varying(10)", "22001"},
       "value too long for type character varying(10)"},
      {{R"(violates check constraint "c". Failing row contains (7, Ann Lee, null))", "23514"},
       R"(violates check constraint "c". Failing row contains (…, null))"},
      {{R"(syntax error at or near "'x"secret"y'")", "42601"},
       R"(syntax error at or near "'…"…"…'")"},
      {{R"(column "Total" of relation "orders" does not exist)", "42703", false,
        R"(UPDATE orders SET "Total" = 1)"},
       R"(column "Total" of relation "orders" does not exist)"},
      {{R"(could not obtain lock on row in relation "t")", "55P03"},
       R"(could not obtain lock on row in relation "t")"},
      {{"no stock of ann@shop.test", "40001", true, "RAISE 'no stock of %', shop"},
       "no stock of …"},
      {{"secret words", "P0001"}, "a function raised an error"},
  };
  for (const auto& [message, expected] : cases) EXPECT_EQ(without_values(message), expected);
}

TEST(ServerText, APartOfAKnownWordIsNotKnown) {
  EXPECT_EQ(only_known_words("pass password", "passwords, pass"), "pass …");
}

}  // namespace
}  // namespace pgconc::results
