#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <ctime>

#include "history/log/log_parser.hpp"
#include "history/log/message.hpp"

namespace pgconc::history {
namespace {

using Pair = std::pair<std::string, std::string>;  // a message and its detail

rc::Gen<std::string> awkward_text() {
  const Strings pieces = {"a",
                          " ",
                          "\n",
                          "\t",
                          "\"",
                          "'",
                          "\\",
                          ",",
                          "é",
                          "{",
                          ", $2 = ",
                          "LOG:  ",
                          "\n2025-03-01 14:00:00.000 UTC,"};
  return rc::gen::map(rc::gen::container<Strings>(rc::gen::elementOf(pieces)),
                      [](const Strings& chosen) { return "x" + join(chosen, ""); });
}

std::string as_stderr(const Pair& entry) {
  return fmt::format("{0}LOG:  {1}\n{0}DETAIL:  {2}\n", "2025-03-01 14:00:00.000 UTC [7] ",
                     replace_all(entry.first, "\n", "\n\t"),
                     replace_all(entry.second, "\n", "\n\t"));
}

/// With the 24 columns of PostgreSQL 13.
std::string as_csvlog(const Pair& entry) {
  return fmt::format(
      R"(2025-03-01 14:00:00.000 UTC,"me","shop",7,,67c3.7,1,,,,0,LOG,00000,"{}","{}",,,,,,,,"app","client backend")"
      "\n",
      replace_all(entry.first, "\"", "\"\""), replace_all(entry.second, "\"", "\"\""));
}

std::string as_jsonlog(const Pair& entry) {
  const auto escaped = [](std::string text) {
    for (const auto& [from, to] :
         {Pair("\\", "\\\\"), {"\"", "\\\""}, {"\n", "\\n"}, {"\t", "\\t"}})
      text = replace_all(text, from, to);
    return text;
  };
  return fmt::format(R"({{"pid":7,"error_severity":"LOG","message":"{}","detail":"{}"}})"
                     "\n",
                     escaped(entry.first), escaped(entry.second));
}

/// Without those that are known to be cut.
std::vector<Pair> entries_in(const std::string& log) {
  std::vector<Pair> entries;
  LogParser parser(std::nullopt, [&](const Entry& entry) {
    if (entry.ending != Completeness::cut) entries.emplace_back(entry.message, entry.detail);
  });
  for (const std::string& line : split(log, '\n')) parser.read(line);
  parser.flush();
  return entries;
}

RC_GTEST_PROP(LogParser, ReadsBackAnyTextInEachFormat, ()) {
  const auto entries = *rc::gen::resize(
      20, rc::gen::container<std::vector<Pair>>(rc::gen::pair(awkward_text(), awkward_text())));
  for (const auto format : {as_stderr, as_csvlog, as_jsonlog}) {
    std::string log;
    for (const Pair& entry : entries) log += format(entry) + "some \"other\" program\n";
    RC_ASSERT(entries_in(log) == entries);
  }
}

TEST(LogParser, GoesOnAfterARecordThatWasCut) {
  const Pair entry{"statement: SELECT \"a\"\nFROM t", "x"};
  for (const auto format : {as_csvlog, as_jsonlog}) {
    const std::string whole = format(entry);
    for (std::size_t cut = 1; cut < whole.find("FROM"); ++cut) {
      EXPECT_EQ(entries_in(whole.substr(0, cut) + "\n" + whole), std::vector{entry}) << cut;
      EXPECT_EQ(entries_in(whole.substr(cut + 4) + whole), std::vector{entry}) << cut;
    }
  }
}

RC_GTEST_PROP(Parameters, ReadsBackAnyValues, ()) {
  const auto values =
      *rc::gen::container<std::vector<rc::Maybe<std::string>>>(rc::gen::maybe(awkward_text()));
  Strings items;
  for (const auto& value : values) {
    items.push_back(fmt::format("${} = {}", items.size() + 1,
                                value ? "'" + replace_all(*value, "'", "''") + "'" : "NULL"));
  }
  sql::Parameters parameters;
  std::string storage;
  read_parameters("parameters: " + join(items, ", "), storage, parameters);
  RC_ASSERT(parameters.size() == values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    RC_ASSERT((values[i] ? parameters[i] == *values[i] : !parameters[i]));
}

RC_GTEST_PROP(LogTime, AgreesWithTheCLibrary, ()) {
  const auto seconds = *rc::gen::resize(100, rc::gen::inRange<std::time_t>(0, 5'000'000'000));
  std::tm fields{};
  char text[32];
  std::strftime(text, sizeof text, "%F %T.25", gmtime_r(&seconds, &fields));
  RC_ASSERT(parse_time(text) == seconds * 1000 + 250);
}

}  // namespace
}  // namespace pgconc::history
