#include "messages.hpp"

#include <gmock/gmock.h>

#include "pgconc/wire/backend.hpp"
#include "pgconc/wire/frontend.hpp"

namespace pgconc::wire {
namespace {

using namespace std::string_literals;
using namespace written;

TEST(Backend, TakesNoMemoryForRowsThatAreSkippedOrOnlyAnnounced) {
  for (const bool wants_rows : {false, true}) {
    MessageReader reader;
    Message found;
    ("D" + big_endian(1U << 30U, 4)).copy(reader.room().first, 5);
    reader.add(5);
    reader.next(found, wants_rows);
    for (int reads = wants_rows ? 0 : 1000; reads > 0; --reads) {
      reader.add(reader.room().second);
      ASSERT_EQ(reader.next(found, wants_rows), MessageReader::Found::nothing);
    }
    EXPECT_LE(reader.room().second, 65'536U);
  }
}

TEST(Backend, KeepsNoFieldOfAnEarlierError) {
  const std::string first = "VERROR\0C40001\0Dwhy\0\0"s;
  const std::string second = "VFATAL\0Mno\0\0"s;
  ErrorFields fields;
  ASSERT_TRUE(read_error(first, fields));
  EXPECT_EQ(fields.sqlstate, "40001");
  ASSERT_TRUE(read_error(second, fields));
  EXPECT_EQ(fields.severity, "FATAL");
  EXPECT_EQ(fields.detail, "");
}

TEST(Backend, TellsNullFromEmptyText) {
  RowBuffer rows;
  ASSERT_TRUE(rows.describe(columns({"a", "b"}).substr(5)));
  ASSERT_TRUE(rows.add(row({"", "NULL"}).substr(5), true));
  EXPECT_STREQ(rows.value(0, 0), "");
  EXPECT_EQ(rows.value(0, 1), nullptr);
}

TEST(Frontend, ParsesOnlyAStatementWithNoName) {
  const char* const values[] = {"ab", nullptr};
  const std::string bound = "\0\0\0\2"s + "\0\0\0\2ab"s + "\xFF\xFF\xFF\xFF\0\1\0\0"s;
  const std::string rest = message('D', "P\0"s) + message('E', "\0\0\0\0\0"s);
  std::string out;
  execute(out, Encoding("7", "SQL"), values, 2);
  execute(out, Encoding("", "SQL"), values, 2);
  EXPECT_EQ(out, message('B', "\0"s + "7\0"s + bound) + rest + message('P', "\0SQL\0\0\0"s) +
                     message('B', "\0\0"s + bound) + rest);
}

}  // namespace
}  // namespace pgconc::wire
