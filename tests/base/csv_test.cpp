#include "pgconc/base/csv.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "pgconc/base/text.hpp"

namespace pgconc {
namespace {

using Progress = CsvParser::Progress;

RC_GTEST_PROP(CsvParser, ReadsBackWhatWasQuoted, ()) {
  const auto text = rc::gen::container<std::string>(rc::gen::elementOf(std::string("a \",\r\n")));
  const Strings values = *rc::gen::nonEmpty(rc::gen::container<Strings>(text));
  std::string csv;
  for (const std::string& value : values) append_csv_quoted(csv += csv.empty() ? "" : ",", value);
  CsvParser record(',');
  Progress progress = Progress::in_quotes;
  for (const std::string& line : split(csv, '\n')) {
    RC_ASSERT(progress == Progress::in_quotes);
    progress = record.feed(line);
  }
  RC_ASSERT(progress == Progress::record);
  Strings read;
  for (std::size_t i = 0; i < record.size(); ++i) read.emplace_back(record[i].value());
  RC_ASSERT(read == values);
}

TEST(CsvParser, KeepsSpacesAndTellsNullFromEmptyText) {
  CsvParser record(';');
  ASSERT_EQ(record.feed(" a,b ;;\"\";\r"), Progress::record);
  ASSERT_EQ(record.size(), 4U);
  EXPECT_EQ(record[0], " a,b ");
  EXPECT_EQ(record[1], std::nullopt);
  EXPECT_EQ(record[2], "");
  EXPECT_EQ(record[3], std::nullopt);
}

TEST(CsvParser, RefusesAMisplacedQuoteAndGoesOn) {
  CsvParser record(',');
  for (const char* line : {"a\"b", "\"a\"b", "\"a\" ,b", " \"a\""}) {
    EXPECT_EQ(record.feed(line), Progress::malformed) << line;
    EXPECT_EQ(record.feed("c"), Progress::record);
    EXPECT_EQ(record[0], "c");
  }
}

}  // namespace
}  // namespace pgconc
