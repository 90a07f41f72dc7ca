#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "errors.hpp"
#include "pgconc/report/printable.hpp"
#include "pgconc/report/report.hpp"
#include "samples.hpp"

namespace pgconc::report {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Document document_of(Block block) {
  return {"", {}, {{"", {std::move(block)}}}};
}

Document one_field(Field field) {
  return document_of(Table{"", {{"name"}}, {{std::move(field)}}});
}

TEST(Formats, AreFoundByNameOrExtensionInAnyCase) {
  EXPECT_EQ(parse_format("Markdown"), Format::markdown);
  EXPECT_EQ(format_of_path("a.json/R.XLSX"), Format::xlsx);
  EXPECT_THAT(error_from([] { parse_format("jsno"); }), HasSubstr("did you mean 'json'"));
  EXPECT_THAT(error_from([] { format_of_path("r.pdf"); }), HasSubstr(".html, .ods, .xlsx"));
}

TEST(Formats, AllDrawResultsInWhichNothingRan) {
  const results::Results pending = planned({product_of({"a"}, {{"threads", counts({1, 2})}})});
  for (const char* path : {".txt", ".json", ".csv", ".md", ".html", ".ods", ".xlsx"}) {
    EXPECT_NE(render(results::Results(), format_of_path(path)), "") << path;
    EXPECT_NE(render(pending, format_of_path(path)), "") << path;
  }
}

TEST(Terminal, NarrowsGapsThenDropsOptionalColumnsThenSplits) {
  const Document document =
      document_of(Table{"",
                        {{"name"}, {"a", true}, {"b", true, true}, {"c", true}},
                        {{{"first"}, {"1111"}, {"2222"}, {"3333"}}}});
  const auto at = [&](std::size_t width) {
    return render(document, Format::table, {false, width});
  };
  EXPECT_EQ(at(26), "name       a      b      c\nfirst   1111   2222   3333\n");
  EXPECT_EQ(at(25), "name      a     b     c\nfirst  1111  2222  3333\n");
  EXPECT_EQ(at(17), "name      a     c\nfirst  1111  3333\n");
  EXPECT_EQ(
      at(12),
      "name       a\nfirst   1111\n\nname       b\nfirst   2222\n\nname       c\nfirst   3333\n");
}

TEST(Terminal, GivesReferencesToNotesNoPieceOfTheirOwn) {
  const Document document =
      document_of(Table{"",
                        {{"name"}, {"a", true}, {"b", true}, {"", false, true}},
                        {{{"first"}, {"111111"}, {"222222"}, {"[1]"}}}});
  const auto at = [&](std::size_t width) {
    return render(document, Format::table, {false, width});
  };
  EXPECT_EQ(at(18), "name         a\nfirst   111111\n\nname        b\nfirst  222222  [1]\n");
  EXPECT_EQ(at(17), "name         a\nfirst   111111\n\nname         b\nfirst   222222\n");
}

TEST(Terminal, AlignsMeansAndMargins) {
  const Table table{"", {{"t", true}}, {{{"152 ±9%"}}, {{"1,790 ±61%"}}, {{"33"}}}, 0};
  EXPECT_EQ(render(document_of(table), Format::table),
            "         t\n  152 ±9%\n1,790 ±61%\n   33\n");
}

TEST(Terminal, KeepsAWideSweepOfLongNamesWithinItsWidth) {
  const Strings tasks = {"select_for_update_skip_locked_many", "b", "c",
                         std::string(150, 'x') + "é.sql"};
  const Axes axes = {{"threads", counts({100, 200, 400, 800, 1600, 3200, 64'000, 128'000})}};
  const std::string text =
      render(measured({product_of(tasks, axes)}), Format::table, {false, 100, true});
  for (const std::string& line : split(text, '\n')) EXPECT_LE(character_count(line), 100U) << line;
  EXPECT_THAT(text, HasSubstr("384,000±5%"));
  EXPECT_THAT(text, HasSubstr("xé.sql"));
}

TEST(Terminal, BreaksALineBetweenNoNumberAndItsUnitNorOptionAndItsValue) {
  EXPECT_THAT(wrap("it took 13.8 ms, so use --backoff jitter now", 12),
              testing::ElementsAre("it took", "13.8 ms, so", "use", "--backoff jitter", "now"));
  EXPECT_THAT(wrap("it is 4.4× slower", 10), testing::ElementsAre("it is", "4.4× slower"));
}

RC_GTEST_PROP(Terminal, KeepsEveryFigureWholeAndEveryLineWithinItsWidth, ()) {
  const auto width = *rc::gen::inRange<std::size_t>(80, 140);
  Table table{"", {{"name"}}, {{{std::string(*rc::gen::inRange(1, 200), 'n')}}}};
  Strings figures;
  for (int column = *rc::gen::inRange(1, 30); column > 0; --column) {
    table.columns.push_back({*rc::gen::element<std::string>("tps", "repeatable read"), true});
    figures.push_back(with_commas(*rc::gen::inRange(0, 2'000'000'000)));
    table.rows[0].push_back({figures.back() + " ±12%"});
  }
  const std::string text = render(document_of(table), Format::table, {false, width});
  for (const std::string& line : split(text, '\n')) RC_ASSERT(character_count(line) <= width);
  for (const std::string& figure : figures)
    RC_ASSERT(replace_all(text, " ±", "±").find(" " + figure + "±12%") != std::string::npos);
}

TEST(Terminal, WritesEscapeCodesOnlyForColour) {
  const Document document = one_field({"a\x1b[2J\r\nb\xC2\x9B", {}, 0, Tone::bad});
  EXPECT_EQ(render(document, Format::table), "name\na[2J b\n");
  EXPECT_THAT(render(document, Format::table, {true}), HasSubstr("\x1b[1;31ma[2J b\x1b[0m"));
}

RC_GTEST_PROP(Printable, IsAlwaysValidAndFreeOfControls, (const std::string& bytes)) {
  const std::string text = printable_line(bytes);
  RC_ASSERT(valid_utf8_prefix(text) == text.size());
  RC_ASSERT(std::none_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x20; }));
}

TEST(Csv, KeepsTextFromBecomingAFormulaOrAnotherField) {
  const std::pair<const char*, const char*> cases[] = {
      {"=1+1", "'=1+1"}, {"+1", "'+1"},      {"-1", "'-1"},          {"@a", "'@a"},
      {" =a", "' =a"},   {"a,b", "\"a,b\""}, {"a\"b", "\"a\"\"b\""}, {"a\nb", "\"a\nb\""}};
  for (const auto& [text, written] : cases) {
    EXPECT_EQ(render(one_field({text}), Format::csv), "name\r\n" + std::string(written) + "\r\n");
  }
}

TEST(Csv, WritesNumbersInFull) {
  EXPECT_EQ(render(one_field({"-1,235", -1234.5678}), Format::csv), "name\r\n-1234.5678\r\n");
}

TEST(Markdown, EscapesMarkupButLeavesNamesReadable) {
  EXPECT_THAT(render(one_field({"a_b|<i>*_x_ [l](u)"}), Format::markdown),
              HasSubstr(R"(| a_b\|\<i\>\*\_x\_ [l]\(u) |)"));
  EXPECT_THAT(render(document_of(Listing{"", "a ``` b"}), Format::markdown), StartsWith("````\n"));
}

TEST(Html, EscapesTextWhereverItGoes) {
  const std::string text = "<x>\"";
  Chart chart{Chart::Kind::lines, text, text, text, {text}};
  chart.series = {{text + "s", {Point{1}}}};
  chart.marks = {{0, text}};
  const std::vector<Block> blocks = {Table{text, {{text}}, {{{text}}}}, chart,
                                     Note{text, text, Tone::plain, text}, Listing{text, text}};
  const std::string html = render(Document{text, {{text, text}}, {{text, blocks}}}, Format::html);
  EXPECT_THAT(html, Not(HasSubstr("<x")));
  EXPECT_THAT(html, HasSubstr("&#60;x&#62;&#34;"));
}

}  // namespace
}  // namespace pgconc::report
