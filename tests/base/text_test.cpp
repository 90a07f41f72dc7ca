#include "pgconc/base/text.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "errors.hpp"
#include "pgconc/base/units.hpp"

namespace pgconc {
namespace {

using namespace std::chrono_literals;

TEST(Text, SplitKeepsEmptyParts) {
  EXPECT_EQ(split(",a,, b", ','), (Strings{"", "a", "", " b"}));
  EXPECT_EQ(split("", ','), Strings{""});
}

RC_GTEST_PROP(Text, JoinUndoesSplit, (const std::string& text, char separator)) {
  RC_ASSERT(join(split(text, separator), std::string(1, separator)) == text);
}

TEST(Text, ReplaceAllNeverRereadsItsOutput) {
  EXPECT_EQ(replace_all("a'b''", "'", "''"), "a''b''''");
  EXPECT_EQ(replace_all("aaa", "aa", "b"), "ba");
}

TEST(Text, ReplacingNothingChangesNothing) {
  EXPECT_EQ(replace_all("abc", "", "x"), "abc");
}

TEST(Text, TrimAndCaseTouchOnlyAscii) {
  EXPECT_EQ(trim(" \t\r\na b\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(to_lower("ÉcOLE_1"), "École_1");
}

TEST(Text, OneLineCutsBetweenCharacters) {
  EXPECT_EQ(one_line("  SELECT\n\t 1 "), "SELECT 1");
  EXPECT_EQ(one_line("ééééé", 5), "ééééé");
  EXPECT_EQ(one_line("éééééé", 5), "éééé…");
}

RC_GTEST_PROP(Text, OneLineFitsItsWidth, (const std::string& text)) {
  const auto width = *rc::gen::inRange<std::size_t>(1, 20);
  const std::string line = one_line(text, width);
  RC_ASSERT(character_count(line) <= width);
  RC_ASSERT(!contains(line, '\n'));
}

TEST(Text, MalformedUtf8IsFound) {
  EXPECT_EQ(valid_utf8_prefix("aé€😀"), 10U);
  for (const char* tail : {"\x80", "\xC3", "\xC3(", "\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80",
                           "\xF4\x90\x80\x80", "\xF8\x88\x80\x80\x80", "\xFF"}) {
    EXPECT_EQ(valid_utf8_prefix(std::string("é") + tail), 2U) << tail;
  }
}

TEST(Text, OnlyAWholeNumberIsAnInteger) {
  EXPECT_EQ(to_integer("+12"), 12);
  EXPECT_EQ(to_integer("-9223372036854775808"), INT64_MIN);
  for (const char* text :
       {"", "+", "+-1", "++1", "1.0", "1e3", "0x10", " 1", "1 ", "9223372036854775808"}) {
    EXPECT_EQ(to_integer(text), std::nullopt) << text;
  }
}

TEST(Text, OnlyAFiniteNumberIsANumber) {
  EXPECT_EQ(to_number("-1.5e3"), -1500);
  EXPECT_EQ(to_number(".5"), 0.5);
  for (const char* text : {"", ".", "1,5", "1e", "1e999", "nan", "inf", "1.2.3"}) {
    EXPECT_EQ(to_number(text), std::nullopt) << text;
  }
}

TEST(Text, CommasGroupThousandsAfterRounding) {
  EXPECT_EQ(with_commas(1234567.84, 1), "1,234,567.8");
  EXPECT_EQ(with_commas(999.6), "1,000");
  EXPECT_EQ(with_commas(-123456), "-123,456");
  EXPECT_EQ(with_commas(0.12345, 4), "0.1235");
}

TEST(Text, WhatRoundsToZeroHasNoSign) {
  EXPECT_EQ(with_commas(-0.04, 1), "0.0");
  EXPECT_EQ(with_commas(-0.06, 1), "-0.1");
}

TEST(Text, CountsAgreeWithTheirNouns) {
  EXPECT_EQ(counted(1, "retry", "retries"), "1 retry");
  EXPECT_EQ(counted(0, "retry", "retries"), "0 retries");
  EXPECT_EQ(counted(1200, "run"), "1,200 runs");
}

TEST(Text, AnUnknownNameSuggestsTheNearest) {
  const Strings valid = {"all", "select_many", "select_single", "serializable"};
  for (const auto& [typed, nearest] : std::vector<Refusal>{{"selcet_many", "select_many"},
                                                           {"SELECT_SINGEL", "select_single"},
                                                           {"seri", "serializable"}}) {
    EXPECT_EQ(unknown_name("task", typed, valid),
              "unknown task '" + typed + "'; did you mean '" + nearest + "'?");
  }
  EXPECT_EQ(unknown_name("task", "x", {}), "unknown task 'x'");
}

TEST(Units, DurationsAreReadInEveryUnit) {
  const std::vector<std::pair<const char*, Duration>> cases = {
      {"0", 0s},       {"7ns", 7ns},   {"500us", 500us}, {"5\u00B5s", 5us},   {"5\u03BCs", 5us},
      {".5s", 500ms},  {"5m", 5min},   {"5min", 5min},   {"1.5ms", 1500us},   {"2H", 2h},
      {"0.3s", 300ms}, {"10MS", 10ms}, {" 30 s ", 30s},  {"8760h", 365 * 24h}};
  for (const auto& [text, duration] : cases) EXPECT_EQ(parse_duration(text), duration) << text;
}

TEST(Units, BadDurationsAreRefused) {
  for (const std::string text : {"", "10", "ms", "-1s", "1.2.3s", "1e3s", "1,5s", "3d", "1m30s"}) {
    EXPECT_EQ(error_from([&] { parse_duration(text); }),
              "'" + text + "' is not a duration; write it with a unit: 500us, 10ms, 30s, 5min, 2h");
  }
  EXPECT_EQ(error_from([] { parse_duration("8761h"); }), "'8761h' is longer than a year");
  EXPECT_EQ(error_from([] { parse_duration("0.1ns"); }), "'0.1ns' is shorter than a nanosecond");
}

TEST(Units, DurationsPrintInTheLargestUnitThatIsWhole) {
  EXPECT_EQ(format_duration(0s), "0");
  EXPECT_EQ(format_duration(120s), "2min");
  EXPECT_EQ(format_duration(1500us), "1500us");
}

RC_GTEST_PROP(Units, APrintedDurationReadsBackExactly, ()) {
  const Duration unit = *rc::gen::element<Duration>(1ns, 1us, 1ms, 1s, 1min, 1h);
  const Duration duration = unit * *rc::gen::inRange<std::int64_t>(0, 365 * 24h / unit);
  RC_ASSERT(parse_duration(format_duration(duration)).count() == duration.count());
}

TEST(Units, CountsStayWithinTheirBounds) {
  EXPECT_EQ(parse_count("1", 1, 10), 1);
  EXPECT_EQ(parse_count(" 10 ", 1, 10), 10);
  for (const std::string text : {"", "0", "11", "-1", "2.5", "ten", "99999999999999999999"}) {
    EXPECT_EQ(error_from([&] { parse_count(text, 1, 10); }),
              "'" + text + "' is not a whole number from 1 to 10");
  }
}

TEST(Units, APercentageNeedsItsSign) {
  EXPECT_DOUBLE_EQ(parse_percentage("2.5%"), 0.025);
  EXPECT_DOUBLE_EQ(parse_percentage(" 10 % "), 0.1);
  for (const std::string text : {"", "%", "0.1", "-1%", "nan%", "1%%"}) {
    EXPECT_EQ(error_from([&] { parse_percentage(text); }),
              "'" + text + "' is not a percentage such as 10% or 0.5%");
  }
}

TEST(Shortened, KeepsTheEssentialPartOrElseBothEndsAndCutsNoNumber) {
  EXPECT_EQ(shortened("select_for_update_many", 12), "select_…many");
  EXPECT_EQ(shortened("SELECT a, b, c FROM t WHERE x", 18, "FROM t"), "SELECT a,… FROM t…");
  EXPECT_EQ(shortened("UPDATE t SET a = 1", 12, "UPDATE t"), "UPDATE t SE…");
  EXPECT_EQ(shortened("from 123,456 to 654,321", 12), "from …");
}

RC_GTEST_PROP(Shortened, FitsItsWidthAsValidText, ()) {
  using Pieces = std::vector<std::string>;
  const auto pieces =
      rc::gen::container<Pieces>(rc::gen::element<std::string>("a", "é", "表", "1", " "));
  const std::string essential = join(*pieces, "");
  const std::string line = join(*pieces, "") + essential + join(*pieces, "");
  const auto width = *rc::gen::inRange<std::size_t>(1, 60);
  const std::string text = shortened(line, width, essential);
  RC_ASSERT(character_count(text) <= width);
  RC_ASSERT(valid_utf8_prefix(text) == text.size());
}

}  // namespace
}  // namespace pgconc
