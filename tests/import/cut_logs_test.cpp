#include <fmt/core.h>
#include <gmock/gmock.h>

#include "history/log_texts.hpp"
#include "import/mix/mix.hpp"

namespace pgconc::import {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSubsetOf;

/// The first line of each is a statement by itself, and a far more harmful one.
Strings statements(int number) {
  return {
      fmt::format("UPDATE accounts SET balance = {0}\nWHERE region = {0}\nAND id = {0}", number),
      fmt::format("DELETE FROM sessions WHERE region = {0}\nAND id = {0}", number),
      fmt::format("SELECT balance,\nregion\nFROM accounts WHERE id = {}", number)};
}

std::string head(int process) {
  return fmt::format("2025-03-01 14:00:00.000 UTC [{}] LOG:  statement: ", process);
}

/// Each statement is a transaction of its own, so no missing COMMIT gives a cut away.
Strings plain_lines() {
  Strings lines;
  for (int round = 1; round <= 3; ++round) {
    for (const std::string& sql : statements(round * 101)) {
      for (std::string& line : split(head(7) + replace_all(sql, "\n", "\n\t"), '\n'))
        lines.push_back(std::move(line));
    }
  }
  return lines;
}

std::string text_of_lines(const Strings& lines) {
  return join(lines, "\n") + "\n";
}

template <typename Change>
std::string each_line(const Change& change) {
  Strings lines = plain_lines();
  for (std::string& line : lines) line = change(line);
  return text_of_lines(lines);
}

struct Outcome {
  std::set<std::string> statements;  ///< the last line of each script
  std::int64_t covered = 0;
  std::int64_t left_out = 0;
  std::string values;
  std::string refusal;
};

Outcome import_files(const Strings& files, const std::optional<std::string>& prefix = {}) {
  Outcome outcome;
  try {
    const LogOptions options{{}, prefix};
    const LoggedMix mix = make_mix(
        options, [&](const auto& sink) { return history::read_texts(files, options, sink); });
    const Benchmark benchmark = make_benchmark(mix, "test", nullptr);
    for (const File& file : benchmark.files) {
      if (ends_with(file.name, ".csv")) outcome.values += file.text;
      if (!ends_with(file.name, ".sql")) continue;
      // A variable's name may differ with the number of transactions.
      std::string sql;
      for (const std::string& word : split(split(trim(file.text), '\n').back(), ' '))
        sql += word[0] == ':' ? "? " : word + " ";
      outcome.statements.insert(sql);
    }
    for (const auto& script : benchmark.scripts) outcome.covered += script.transactions;
    for (const auto& reason : benchmark.left_out) outcome.left_out += reason.transactions;
  } catch (const UsageError& error) {
    outcome.refusal = error.what();
  }
  return outcome;
}

class CutLogs : public testing::Test {
 protected:
  void expect_read_whole(const std::string& log, const std::optional<std::string>& prefix = {}) {
    const Outcome outcome = import_files({log}, prefix);
    EXPECT_EQ(outcome.statements, whole.statements) << log << outcome.refusal;
    EXPECT_EQ(outcome.values, whole.values) << log;
    EXPECT_EQ(outcome.left_out, 0) << log;
  }

  Outcome expect_none_cut(const Strings& files, const std::optional<std::string>& prefix = {}) {
    Outcome outcome = import_files(files, prefix);
    EXPECT_THAT(outcome.statements, IsSubsetOf(whole.statements)) << join(files, "--- next file\n");
    return outcome;
  }

  const std::string plain = text_of_lines(plain_lines());
  const Outcome whole = import_files({plain});
};

TEST_F(CutLogs, TheWholeLogIsCovered) {
  EXPECT_EQ(whole.covered, 9);
  EXPECT_THAT(whole.statements,
              testing::Contains("UPDATE accounts SET balance = ? WHERE region = ? AND id = ? "));
}

TEST_F(CutLogs, WrappersAreReadWithNoOption) {
  for (const char* wrapper :
       {"db-1  | ", "\x1b[36mdb_1    |\x1b[0m ", "\x1b[36mdb-1  | \x1b[0m",
        "db-1  | 2025-03-01T14:00:00.123456789Z ", "2025-03-01T14:00:00.123Z ",
        "Mar  1 14:00:00 box postgres[5]: ", "2025-03-01T14:00:00+0100 box postgresql@15[5]: "}) {
    expect_read_whole(each_line([&](const std::string& line) { return wrapper + line; }));
  }
  for (const char* tab : {"        ", "#011"}) {
    expect_read_whole(each_line([&](const std::string& line) {
      return "Mar 01 14:00:00 box postgres[5]: " + replace_all(line, "\t", tab);
    }));
  }
  // A log service stamps each message, and not each line.
  expect_read_whole(replace_all(plain, "2025-03-01 14", "2025-03-01T14:00:00.000Z 2025-03-01 14"));
}

TEST_F(CutLogs, AWrapperMayBePartOfThePrefix) {
  expect_read_whole(each_line([](const std::string& line) { return "db-1  | " + line; }),
                    "db-1  | %m [%p] ");
}

TEST_F(CutLogs, OtherContainersLinesMayComeBetween) {
  expect_read_whole(each_line([](const std::string& line) {
    return "db-1   | " + line + "\nweb-1  | NullPointerException\nweb-1  | \tat Shop.main";
  }));
}

TEST_F(CutLogs, AnUnknownWrapperIsRefused) {
  const std::string log = each_line([](const std::string& line) { return "<pod> " + line; });
  EXPECT_THAT(import_files({log}).refusal, HasSubstr("--log-line-prefix"));
  EXPECT_THAT(import_files({log}, "<pod> %m [%p] ").refusal, HasSubstr("may be cut short"));
}

TEST_F(CutLogs, ALogMayEndAnywhere) {
  for (std::size_t length = 0; length < plain.size(); ++length) {
    const Outcome outcome = expect_none_cut({plain.substr(0, length)});
    for (const std::string& value : split(replace_all(outcome.values, ",", "\n"), '\n'))
      EXPECT_TRUE(!to_integer(value) || *to_integer(value) % 101 == 0) << length << " " << value;
  }
}

TEST_F(CutLogs, ALogMayRotateAnywhere) {
  for (std::size_t length = 1; length < plain.size(); ++length) {
    const std::string first = plain.substr(0, length);
    EXPECT_GE(expect_none_cut({first, plain.substr(length)}).covered, 6) << length;
    expect_none_cut({first, plain});
    if (first.back() != '\n') expect_none_cut({first + plain});
  }
}

TEST_F(CutLogs, AWriteThatLostItsLastLinesIsToldByItsLikes) {
  for (const char* lost : {"\tWHERE region = 202\n\tAND id = 202\n", "\tAND id = 202\n"}) {
    const Outcome outcome = expect_none_cut({replace_all(plain, lost, "")});
    EXPECT_GE(outcome.left_out, 1);
    EXPECT_EQ(outcome.covered + outcome.left_out, 9);
  }
}

TEST_F(CutLogs, AForeignLineCostsAtMostItsStatement) {
  for (std::size_t at = 0; at <= plain_lines().size(); ++at) {
    for (const char* foreign : {"cp: cannot stat 'x'", "a | b", "Error\n\tat Shop.main"}) {
      Strings lines = plain_lines();
      lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(at), foreign);
      lines.push_back(head(7) + "SELECT 1");
      const Outcome outcome = expect_none_cut({text_of_lines(lines)});
      EXPECT_GE(outcome.covered, 8) << at;
      EXPECT_EQ(outcome.covered + outcome.left_out, 9) << at;
    }
  }
}

TEST_F(CutLogs, LinesThatLostTheirTabAreNotSkipped) {
  for (const char* indent : {"", "    ", "        "}) {
    const Outcome outcome = import_files({replace_all(plain, "\t", indent)});
    EXPECT_THAT(outcome.statements, IsEmpty());
    EXPECT_THAT(outcome.refusal, HasSubstr("lines that begin with a tab"));
  }
}

TEST_F(CutLogs, ALogThatWentThroughGrepIsRefused) {
  const std::string log =
      each_line([](const std::string& line) { return line[0] == '\t' ? "" : line; });
  EXPECT_THAT(import_files({log}).refusal, HasSubstr("has lost lines"));
}

TEST_F(CutLogs, ShortenedLinesAreLeftOut) {
  const std::string joined = replace_all(plain, "\n\t", " ");
  Strings lines = split(joined, '\n');
  // The width that leaves the UPDATE with no WHERE.
  const std::size_t width = joined.find(" WHERE");
  for (std::string& line : lines) line = line.substr(0, width);
  lines.back() = head(7) + "SELECT * FROM a;";
  const Outcome outcome = import_files({text_of_lines(lines)});
  EXPECT_EQ(outcome.statements, std::set<std::string>{"SELECT * FROM a; "});
  EXPECT_EQ(outcome.left_out, 9);
}

/// As the server splits a message for syslog: at each line break, and within a long line.
Strings syslog_pieces(int process, int message, const std::string& sql) {
  Strings pieces;
  for (const std::string& line : split(head(process) + replace_all(sql, "\n", "\n#011"), '\n')) {
    const std::size_t end = line.size() > 70 ? line.find(" = ") : std::string::npos;
    pieces.push_back(line.substr(0, end));
    if (end != std::string::npos) pieces.push_back(line.substr(end));
  }
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    pieces[i] = fmt::format("Mar  1 14:00:00 box postgres[{}]: [{}-{}] {}", process, message, i + 1,
                            pieces[i]);
  }
  return pieces;
}

/// Three processes write their pieces in turns.
Strings syslog_lines() {
  Strings lines;
  for (int round = 1; round <= 3; ++round) {
    std::vector<Strings> messages;
    for (const std::string& sql : statements(round * 101))
      messages.push_back(syslog_pieces(static_cast<int>(messages.size()) + 1, round, sql));
    for (std::size_t piece = 0; piece < 4; ++piece) {
      for (const Strings& pieces : messages) {
        if (piece < pieces.size()) lines.push_back(pieces[piece]);
      }
    }
  }
  return lines;
}

TEST_F(CutLogs, SyslogsPiecesAreJoined) {
  expect_read_whole(text_of_lines(syslog_lines()));
  // With syslog_split_messages off.
  Strings unsplit = split(replace_all(plain, "\n\t", "#012#011"), '\n');
  unsplit.pop_back();
  for (std::string& line : unsplit) line.insert(0, "Mar  1 14:00:00 box postgres[7]: ");
  expect_read_whole(text_of_lines(unsplit));
}

TEST_F(CutLogs, ASyslogMayEndAnywhereOrLackAPiece) {
  const Strings lines = syslog_lines();
  for (auto end = lines.begin(); end != lines.end(); ++end) {
    // In the first three lines, nothing shows that statements have several.
    if (end - lines.begin() > 3) expect_none_cut({text_of_lines({lines.begin(), end})});
    if (end->find("-2] ") == std::string::npos) continue;
    const Outcome outcome = expect_none_cut({replace_all(text_of_lines(lines), *end + "\n", "")});
    EXPECT_GE(outcome.left_out, 1) << *end;
  }
}

TEST_F(CutLogs, APieceThatComesLateSpoilsItsStatement) {
  Strings lines = syslog_pieces(1, 1, statements(101)[1]);
  for (int message = 1; message <= 100; ++message)
    lines.insert(lines.end() - 1, syslog_pieces(2, message, "TABLE a").front());
  const Outcome outcome = import_files({text_of_lines(lines)});
  EXPECT_EQ(outcome.covered, 100);
  EXPECT_EQ(outcome.left_out, 1);
}

TEST_F(CutLogs, AValueCannotPassForAStatementInSyslog) {
  const std::string line = "Mar  1 14:00:00 box postgres[7]: [1] " + head(7) +
                           "SELECT * FROM a WHERE b = '#012" + head(8) + "DELETE FROM a; --'\n";
  EXPECT_THAT(import_files({line}).statements, IsEmpty());
}

TEST_F(CutLogs, ACutRecordSpoilsItsTransaction) {
  const auto csv = [](const std::string& sql) {
    return fmt::format(
        R"(2025-03-01 14:00:00.000 UTC,"me","shop",7,,67c3.7,1,,,,0,LOG,00000,"statement: {}",,,,,,,,,"app")",
        sql);
  };
  const auto json = [](const std::string& sql) {
    return fmt::format(R"({{"session_id":"1","error_severity":"LOG","message":"statement: {}"}})",
                       sql);
  };
  for (const auto format : {+csv, +json}) {
    const std::string record = format("DELETE FROM a WHERE id = 1");
    const Outcome outcome = import_files(
        {text_of_lines({format("TABLE b"), format("BEGIN"), record.substr(0, record.find(" WHERE")),
                        format("TABLE c"), format("COMMIT")})});
    EXPECT_EQ(outcome.statements, std::set<std::string>{"TABLE b; "});
    EXPECT_EQ(outcome.left_out, 1);
  }
}

}  // namespace
}  // namespace pgconc::import
