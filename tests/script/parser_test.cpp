#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "errors.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/script/evaluator.hpp"

namespace pgconc::script {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;
using Kind = Command::Kind;

Script parsed(std::string_view text) {
  Symbols symbols;
  return parse("t.sql", text, symbols);
}

std::string refusal_of(std::string_view text) {
  return error_from([&] { parsed(text); });
}

/// The SQL commands, as the server would get them to prepare.
Strings statements_of(std::string_view text) {
  Strings statements;
  for (const Command& command : parsed(text).commands) {
    if (command.kind == Kind::sql) statements.push_back(command.sql.with_placeholders());
  }
  return statements;
}

/// Runs a script, and lists the SQL that it would send and the nanoseconds that it would sleep.
Strings trace_of(std::string_view text) {
  Symbols symbols;
  const Script script = parse("t.sql", text, symbols);
  std::vector<Variable> variables(symbols.names().size());
  Random random;
  const Scope scope{symbols, variables.data(), random};
  Strings trace;
  for (std::size_t next = 0; next < script.commands.size();) {
    const Command& command = script.commands[next++];
    if (command.kind == Kind::sql) {
      substitute(command.sql, scope, trace.emplace_back());
    } else if (command.kind == Kind::set) {
      variables[command.slot].set(evaluate(command.expression, scope));
    } else if (command.kind == Kind::sleep) {
      trace.push_back(std::to_string(sleep_length(command, scope).count()));
    } else if (command.kind == Kind::jump || !is_true(evaluate(command.expression, scope))) {
      next = command.target;
    }
  }
  return trace;
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

/// Pieces of SQL that look as if they held a variable, a meta-command or a statement's end.
const Strings opaque_pieces = {"1::int",
                               "'; :a \\gset'",
                               "'it''s; :a'",
                               "'ends in a backslash\\'",
                               "E'\\'; :a'",
                               "e'\\\\'",
                               "date'\\'",
                               "U&'\\0061; :a'",
                               "\"; :a \"\" '\"",
                               "$$; :a ' $$",
                               "$é1$ $$; :a $é$ $é1$",
                               "a$b$c",
                               "/* ; :a ' /* nested */ ; :a */ 1",
                               "/*/ ; :a */ 1",
                               "-- ; :a ' \\set\n 1",
                               "(1; 2)",
                               "a[1:n]",
                               "a[f(1):n]",
                               "f(x := 1)"};

TEST(Lexer, CastsQuotesAndCommentsHoldNoVariablesOrStatementEnds) {
  for (const std::string& piece : opaque_pieces) {
    EXPECT_EQ(statements_of("SELECT " + piece + ", :v; END"),
              (Strings{"SELECT " + piece + ", $1", "END"}));
  }
}

RC_GTEST_PROP(Lexer, AnyRunOfSuchPiecesIsOneStatementAsWritten, ()) {
  const Strings pieces = *rc::gen::container<Strings>(rc::gen::elementOf(opaque_pieces));
  const std::string sql = "SELECT :v " + join(pieces, " :v ") + " END";
  Symbols symbols;
  const Script script = parse("t.sql", sql + ";", symbols);
  RC_ASSERT(script.commands.size() == 1U);
  RC_ASSERT(script.commands[0].sql.as_written(symbols) == sql);
  RC_ASSERT(symbols.names() == Strings{"v"});
}

TEST(Lexer, VariablesAreFoundBesideCastsAndInArrays) {
  EXPECT_EQ(statements_of("SELECT :a::int, :é+:_1, ARRAY[:a,:b], c[:a], c[1: :b], d\\:e"),
            Strings{"SELECT $1::int, $2+$3, ARRAY[$4,$5], c[$6], c[1: $7], d:e"});
}

TEST(Lexer, ALoneSemicolonIsAnEmptyQueryAsInPgbench) {
  EXPECT_EQ(statements_of(";;A ;;\n\n B \n"), (Strings{"", "", "A", "", "B"}));
}

TEST(Lexer, CommentsAndAMissingLastSemicolonChangeNothing) {
  for (const char* text : {"A;B;", "A;\nB", "A ;\n\n B \n", "/* ; */ A; -- c\nB;\n-- end"}) {
    EXPECT_EQ(statements_of(text), (Strings{"A", "B"})) << text;
  }
}

TEST(Lexer, AnEscapedSemicolonJoinsStatements) {
  EXPECT_EQ(statements_of("A \\; B; C"), (Strings{"A ; B", "C"}));
}

TEST(Lexer, AFunctionBodyIsOneStatement) {
  const std::string body =
      "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END";
  EXPECT_EQ(statements_of(body + "; BEGIN; END;"), (Strings{body, "BEGIN", "END"}));
}

TEST(Lexer, AStatementKnowsItsKeywordCommentAndPlace) {
  const Script script = parsed("A; -- about A\n-- first\n-- last \n  (Select 1); -- about it\nC");
  EXPECT_EQ(script.commands.at(1).sql.keyword, "select");
  EXPECT_EQ(script.commands[1].sql.comment, "last");
  EXPECT_EQ(script.commands[1].location.text(), "t.sql:4:3");
  EXPECT_EQ(script.commands.at(2).sql.comment, "");
}

TEST(Parser, CapitalsMatterOnlyInVariables) {
  EXPECT_EQ(trace_of("\\SET a ABS(-1)\n\\Set A 2\n\\IF TRUE AND NOT False\n:a :A;\n\\ENDIF\n"
                     "\\SLEEP 1 MS"),
            (Strings{"1 2", "1000000"}));
}

TEST(Parser, ABackslashContinuesAMetaCommand) {
  EXPECT_EQ(trace_of("\\set \\\n a\\\n 1 + \\\n\\\n 2\n:a"), Strings{"3"});
}

TEST(Parser, ExactlyOneBranchRuns) {
  const std::string branches =
      "\\if :n = 1\nA;\n\\elif :n < 4\n\\if :n = 2\nB;\n\\else\nC;\n\\endif\n"
      "\\elif :n = 4\n\\else\nD;\n\\endif\nZ";
  const Strings expected = {"AZ", "BZ", "CZ", "Z", "DZ"};
  for (std::size_t n = 1; n <= expected.size(); ++n) {
    EXPECT_EQ(join(trace_of("\\set n " + std::to_string(n) + "\n" + branches), ""),
              expected[n - 1]);
  }
}

TEST(Parser, SleepCountsSecondsUnlessToldOtherwise) {
  EXPECT_EQ(trace_of("\\sleep 2\n\\sleep 3 us\n\\sleep 4ms\n\\set n 5.9\n\\sleep :n us\n"
                     "\\set n -1\n\\sleep :n"),
            (Strings{"2000000000", "3000", "4000000", "5000", "0"}));
  EXPECT_THROW(trace_of("\\sleep 9223372036854775807"), EvaluationError);
}

TEST(Parser, ACaptureBelongsToTheStatementBeforeIt) {
  const Script script = parsed("A \\gset\nB;\n\\aset p_\nC");
  ASSERT_EQ(script.commands.size(), 3U);
  EXPECT_EQ(script.commands[0].sql.capture, Sql::Capture::gset);
  EXPECT_EQ(script.commands[1].sql.capture, Sql::Capture::aset);
  EXPECT_EQ(script.commands[1].sql.prefix, "p_");
  EXPECT_EQ(script.commands[2].sql.capture, Sql::Capture::none);
}

TEST(Parser, APipelineMayDependOnACondition) {
  EXPECT_TRUE(parsed("\\if :p\n\\startpipeline\n\\endif\nA;\n"
                     "\\if :p\n\\syncpipeline\n\\endpipeline\n\\endif")
                  .has(Kind::sync_pipeline));
}

TEST(Parser, ANegativeValueAfterAMinusStartsNoComment) {
  EXPECT_EQ(trace_of("\\set n -5\nSELECT 1-:n"), Strings{"SELECT 1- -5"});
}

TEST(Parser, ErrorsGiveFileLineAndColumn) {
  const std::vector<Refusal> cases = {
      {"A;\nSELECT 'é', 'open;\n", "2:13: this string is never closed"},
      {"SELECT E'open\\';", "1:9: this string is never closed"},
      {"SELECT \"open", "1:8: this quoted name is never closed"},
      {"DO $a$ $b$", "1:4: this dollar-quoted string is never closed"},
      {"\n /* /* */", "2:2: this comment is never closed"},
      {"SELECT f(1;\nSELECT (2);", "1:9: this parenthesis is never closed"},
      {"CREATE PROCEDURE p() BEGIN ATOMIC SELECT 1;\nB;", "1:28: this BEGIN ATOMIC has no END"},
      {"SELECT 1, \\\n 2;", "1:11: a backslash starts a meta-command"},
      {"\\sett a 1", "1:1: unknown meta-command '\\sett'; did you mean '\\set'?"},
      {"\\shell true", "1:1: \\shell is refused: starting a process"},
      {"\\SETSHELL a true", "1:1: \\setshell is refused: starting a process"},
      {"\\set", "1:5: \\set needs a variable's name"},
      {"\\set 1a 2", "1:6: \\set needs a variable's name"},
      {"\\set a", "1:7: expected a value, found the end of the line"},
      {"\\set a 1 + \\\n * 2", "2:2: expected a value, found '*'"},
      {"\\set a (1", "1:10: expected ')'"},
      {"\\set a 1;", "1:9: expected an operator or the end of the line, found ';'; a meta-command"},
      {"\\set a 1 < 2 < 3", "1:14: comparisons do not chain"},
      {"\\set a 1 is 2", "1:13: expected NULL, TRUE or FALSE"},
      {"\\set a case when 1 then 2", "1:26: expected 'end'"},
      {"\\set a Scale", "1:8: unexpected 'Scale'; a variable is written :Scale"},
      {"\\set a randon(1, 2)", "1:8: unknown function 'randon'; did you mean 'random'?"},
      {"\\set a random(1)", "1:8: random() takes 2 arguments, not 1"},
      {"\\set a least()", "1:8: least() takes 1 to 16 arguments, not 0"},
      {"\\set a 9223372036854775808", "1:8: bigint constant overflow"},
      {"\\set a 1e999", "1:8: double constant overflow"},
      {"\\sleep soon", "1:1: \\sleep needs a whole number"},
      {"\\sleep 1.5 s", "1:1: \\sleep takes a whole number of us, ms or s"},
      {"\\sleep 1 ms more", "1:13: unexpected text after \\sleep"},
      {"A;\n\\if 1\n\\if 2\n\\endif", "2:1: \\if without \\endif"},
      {"\\elif 1", "1:1: \\elif without \\if"},
      {"\\endif", "1:1: \\endif without \\if"},
      {"\\if 1\n\\else\n\\elif 2\n\\endif", "3:1: \\elif after \\else"},
      {"\\gset", "1:1: \\gset must follow an SQL command"},
      {"A \\gset\n\\aset", "2:1: \\aset must follow an SQL command"},
      {"A \\gset;", "1:3: ';' cannot begin a variable's name"},
      {"A;\n\\startpipeline\nB;", "2:1: \\startpipeline without \\endpipeline"},
      {"\\startpipeline\n\\startpipeline", "2:1: a pipeline is already open"},
      {"\\syncpipeline", "1:1: no \\startpipeline comes before this"},
      {"\\startpipeline\nA \\gset\n\\endpipeline", "2:1: \\gset and \\aset cannot read"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal_of(text), StartsWith("t.sql:" + message));
  }
}

RC_GTEST_PROP(Parser, AnyTextParsesOrIsRefusedWithAPlace, ()) {
  const auto token = rc::gen::element<std::string>(
      "\\set a ", "\\if ", "\\else", "\\endif", "\\gset", "\\", "\n", " ", ";", ":a", ":", "1", "-",
      "(", ")", "[", "'", "E'", "\"", "$$", "$a", "/*", "*/", "case ", "not ", "é");
  const std::string refusal = refusal_of(join(*rc::gen::container<Strings>(token), ""));
  RC_ASSERT(starts_with(refusal, "t.sql:") || refusal == error_from([] {}));
}

TEST(Limits, NestingIsAllowedUpToTheLimit) {
  const int depth = deepest_nesting - 1;
  EXPECT_EQ(trace_of("\\set a " + repeated("abs(", depth) + "-9223372036854775808" +
                     repeated(")", depth) + "\n\\set b 1" + repeated("+1", depth) + "\n:b"),
            Strings{std::to_string(deepest_nesting)});
  EXPECT_EQ(trace_of(repeated("\\if 1\n", deepest_nesting) + "A;\n" +
                     repeated("\\endif\n", deepest_nesting)),
            Strings{"A"});
}

TEST(Limits, WhatGoesBeyondThemIsRefusedWithTheLimit) {
  for (const char* step : {"(", "-", "~", "not ", "abs(", "1+", "1 isnull+", "case when "}) {
    EXPECT_THAT(refusal_of("\\set a " + repeated(step, 200'000)), HasSubstr("limit of 500"))
        << step;
  }
  EXPECT_THAT(refusal_of(repeated("\\if 1\n", 501)), StartsWith("t.sql:501:1: \\if nests deeper"));
  EXPECT_THAT(refusal_of(repeated("A;\n", most_commands + 1)),
              StartsWith("t.sql:100001:1: a script may hold at most 100,000 commands"));
  EXPECT_THAT(refusal_of(repeated(":a,", 65'536)), HasSubstr("at most 65,535 times"));
}

std::string unset_variable_in(const Strings& texts, const std::set<std::string>& given) {
  Symbols symbols;
  std::vector<Script> scripts(texts.size());
  std::vector<const Script*> mix;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    mix.push_back(&(scripts[i] = parse("t.sql", texts[i], symbols)));
  }
  return error_from([&] { check_variables(mix, symbols, given); });
}

TEST(Variables, OneThatNothingSetsIsRefusedBeforeTheRun) {
  EXPECT_THAT(unset_variable_in({"\\set id 1\nSELECT :id, :ID"}, {}),
              StartsWith("t.sql:2:13: variable :ID is never set"));
  EXPECT_THAT(unset_variable_in({"A \\gset p_\n\\sleep :q_a"}, {}), HasSubstr(":q_a is never set"));
}

TEST(Variables, AnyScriptOfAMixMaySetOne) {
  EXPECT_EQ(unset_variable_in({":a :b :p_z :r", "\\set a 1\nA \\gset p_\nB \\aset p_x\nC \\gset r"},
                              {"b"}),
            error_from([] {}));
}

}  // namespace
}  // namespace pgconc::script
