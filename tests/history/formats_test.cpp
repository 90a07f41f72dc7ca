#include <fmt/core.h>
#include <gmock/gmock.h>

#include "history/log_texts.hpp"
#include "pgconc/history/transactions.hpp"

namespace pgconc::history {
namespace {

/// One line of the server's, with any further lines.
struct Logged {
  int process;
  int number;
  std::string label;
  std::string text;

  std::string second() const { return fmt::format("2025-03-01 14:00:{:02}", number); }
  std::string time() const { return second() + ".250 UTC"; }
  std::string stamp() const { return replace_all(second(), " ", "T") + ".250731Z"; }
  std::string after(const std::string& prefix) const {
    return prefix + label + ":  " + replace_all(text, "\n", "\n\t");
  }
  std::string plain() const { return after(fmt::format("{} [{}] ", time(), process)); }
  std::string of_rds() const {
    return after(fmt::format("{} UTC:192.0.2.1(5000):me@shop:[{}]:", second(), process));
  }
};

/// Two sessions take turns.
std::vector<Logged> two_transfers() {
  std::vector<Logged> all;
  for (const char* text :
       {"statement: BEGIN", "execute a: UPDATE \"t\" SET a = $1\nWHERE b = 'x,{y'",
        "statement: COMMIT"}) {
    for (const int process : {71, 72}) {
      const int number = static_cast<int>(all.size());
      all.push_back({process, number, "LOG", text});
      if (text[0] == 'e')
        all.push_back({process, number, "DETAIL", fmt::format("parameters: $1 = '{}'", process)});
    }
  }
  return all;
}

using Format = std::function<std::string(const Logged&)>;

std::string log_in(const Format& format, const std::string& between = "\n",
                   bool is_backwards = false) {
  Strings records;
  for (const Logged& logged : two_transfers()) {
    if (std::string record = format(logged); !record.empty()) records.push_back(std::move(record));
  }
  if (is_backwards) std::reverse(records.begin(), records.end());
  return join(records, between) + "\n";
}

std::string each_line(const std::string& text,
                      const std::function<std::string(const std::string&, int)>& wrap) {
  Strings lines = split(text, '\n');
  int number = 0;
  for (std::string& line : lines) line = wrap(line, ++number);
  return join(lines, "\n");
}

std::string json(std::string text) {
  for (const auto& [from, to] : {std::pair("\"", "\\\""), {"\n", "\\n"}, {"\t", "\\t"}})
    text = replace_all(text, from, to);
  return '"' + text + '"';
}

std::string csv(const std::string& text) {
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

/// Where a message and its details are one record.
std::string detail_of(const Logged& logged) {
  return logged.text[0] == 'e' ? fmt::format("parameters: $1 = '{}'", logged.process) : "";
}

void expect_read(const std::string& log, const Filter& filter = {}) {
  Strings found;
  const LogOptions options{{}, {}, filter};
  read_transactions(
      [&](const EventSink& sink) { read_texts({log}, options, sink); }, filter,
      [&](const SentTransaction& sent) {
        const bool is_whole = !sent.reason && !sent.doubts.may_lack_lines;
        found.push_back(fmt::format("{} {} {} s", is_whole && sent.shape.is_block,
                                    replace_all(sent.values, std::string(1, '\0'), ";"),
                                    (sent.ended.value_or(0) - sent.began.value_or(0)) / 1000));
      });
  EXPECT_THAT(found, testing::UnorderedElementsAre("true p71;sx,{y; 6 s", "true p72;sx,{y; 6 s"))
      << log;
}

const Filter of_shop{{"shop"}, {"me"}};

TEST(LogFormats, APrefixIsReadByTheLookOfItsParts) {
  for (const char* prefix :
       {"{0} [{1}] 3/7 me@shop ", "{0} [{1}]: [5-1] db=shop,user=me ",
        "{0} [{1}]: user=me,db=shop,app=a b,client=[local] ", "[{1}] {0} [me@shop] 00000 ",
        "{0} [{1}] [user=me,db=shop] ", "{0} 67c31270.{1} 192.0.2.1(5000) me@shop ",
        "{0} pid={1} user=me db=shop app=a b"}) {
    expect_read(log_in([&](const Logged& logged) {
                  return logged.after(fmt::format(prefix, logged.time(), logged.process) + " ");
                }),
                of_shop);
  }
}

TEST(LogFormats, APrefixThatMayNotNameTheSessionIsNotGuessed) {
  for (const char* prefix : {"{0} ", "{0} [3] [{1}] ", "{0} {1} 3 ", "{0} me@shop [3-1] ",
                             "1,{0} [{1}] ", "EVENTS\t{0} [{1}] ", "{0},\"[{1}] "}) {
    const std::string log = log_in([&](const Logged& logged) {
      return logged.after(fmt::format(prefix, logged.time(), logged.process));
    });
    const LogSigns signs = read_texts({log}, {}, [](const SessionEvent&) {});
    EXPECT_EQ(signs.executions, 0) << prefix;
    EXPECT_NE(signs.unknown_prefix, "") << prefix;
  }
}

TEST(LogFormats, SyslogAndHerokuNameTheProcess) {
  for (const char* wrapper :
       {"{0} box postgres[{1}]: [{2}-{3}] ", "<134>1 {0} box postgres {1} - - [{2}-{3}] ",
        "{0} app[postgres.{1}]: [GREEN] [{2}-{3}] ",
        "290 <134>1 {0} host app postgres.{1} - [DATABASE] [{2}-{3}] "}) {
    for (const char* prefix :
         {"", "db=shop ", " sql_error_code = 00000 ",
          R"( sql_error_code = 00000 time_ms = "{0}" pid="9{1}" proc_start_time="2025-03-01 )"
          R"(09:00:00 UTC" session_id="67c31270.{1}" application_name="worker [6 of 16]" )"}) {
      expect_read(log_in([&](const Logged& logged) {
        const auto wrap = [&](const std::string& line, int piece) {
          return fmt::format(wrapper, logged.stamp(), logged.process, logged.number,
                             logged.label == "DETAIL" ? 3 : piece) +
                 line;
        };
        return each_line(logged.after(fmt::format(prefix, logged.time(), logged.process)), wrap);
      }));
    }
  }
}

TEST(LogFormats, ContainersAndTheJournal) {
  using Line = const std::string&;
  const std::function<std::string(Line, int)> wrappers[] = {
      [](Line line, int) { return "[pod/db-1/postgres] " + line; },
      [](Line line, int) {
        return "2025-03-01T15:00:00Z stderr P " + line.substr(0, 9) +
               "\n2025-03-01T15:00:00Z stderr F " + line.substr(9);
      },
      [](Line line, int) { return R"({"log":)" + json(line + "\n") + R"(,"stream":"stderr"})"; },
      [](Line line, int) { return R"({"_PID":"5","MESSAGE":)" + json(line) + "}"; },
      [](Line line, int) {
        return "{\n\t\"_PID\" : \"5\",\n\t\"MESSAGE\" : " + json(line) + "\n}";
      }};
  for (const auto& wrap : wrappers)
    expect_read(log_in([&](const Logged& logged) { return each_line(logged.plain(), wrap); }));
}

TEST(LogFormats, CloudNativePgAndCsvlogOf12) {
  const Format cloud_native = [](const Logged& logged) {
    return fmt::format(
        R"({{"level":"info","msg":"record","record":{{"log_time":"{}","user_name":"me",)"
        R"("database_name":"shop","session_id":"1.{}","error_severity":"LOG","message":{},)"
        R"("detail":"{}"}}}})",
        logged.time(), logged.process, json(logged.text), detail_of(logged));
  };
  const Format of_12 = [](const Logged& logged) {
    return fmt::format(R"({},"me","shop",7,,1.{},1,,,,0,LOG,00000,{},"{}",,,,,,,,"app")",
                       logged.time(), logged.process, csv(logged.text), detail_of(logged));
  };
  for (const Format& format : {cloud_native, of_12}) {
    for (const char* wrapper : {"", "db-1  | ", "2025-03-01T15:00:00Z "}) {
      expect_read(log_in([&](const Logged& logged) {
                    const auto wrap = [&](const std::string& line, int piece) {
                      return piece == 1 || wrapper[0] == 'd' ? wrapper + line : line;
                    };
                    return logged.label == "LOG" ? each_line(format(logged), wrap) : "";
                  }),
                  of_shop);
    }
  }
}

TEST(LogFormats, CloudSqlInEitherOrder) {
  const auto text = [](const Logged& logged) {
    return fmt::format("[{}]: [1-1] db=shop,user=me {}:  {}", logged.process, logged.label,
                       logged.text);
  };
  const Format pretty = [&](const Logged& logged) {
    return fmt::format(
        "  {{\n    \"resource\": {{\n      \"labels\": {{}}\n    }},\n"
        "    \"textPayload\": {},\n    \"timestamp\": \"{}\"\n  }}",
        json(text(logged)), logged.stamp());
  };
  const Format flat = [&](const Logged& logged) {
    return std::string(trim(replace_all(pretty(logged), "\n", "")));
  };
  const Format row = [&](const Logged& logged) {
    return "INFO," + csv(text(logged)) + "," + logged.stamp();
  };
  for (const bool is_backwards : {false, true}) {
    expect_read("[\n" + log_in(pretty, ",\n", is_backwards) + "]\n", of_shop);
    expect_read(log_in(flat, "\n", is_backwards), of_shop);
    expect_read("[" + log_in(flat, ",", is_backwards) + "]", of_shop);
    expect_read("severity,textPayload,timestamp\n" + log_in(row, "\n", is_backwards), of_shop);
  }
}

TEST(LogFormats, RdsThroughCloudWatch) {
  const auto epoch = [](const Logged& logged) { return parse_time(logged.second()); };
  const Format event = [&](const Logged& logged) {
    return fmt::format(R"(  {{"timestamp": {}, "message": {}}})", epoch(logged),
                       json(logged.of_rds()));
  };
  expect_read("{\n \"events\": [\n" + log_in(event, ",\n") + " ],\n \"searched\": []\n}\n",
              of_shop);
  expect_read("{\"events\": [" + std::string(trim(log_in(event, ","))) + "]}\n", of_shop);
  expect_read("{\n \"LogFileData\": " + json(log_in(&Logged::of_rds)) + "\n}\n", of_shop);
  expect_read(
      log_in([](const Logged& logged) { return logged.stamp() + " shop.0 " + logged.of_rds(); }),
      of_shop);
  expect_read("timestamp,message\n" + log_in([&](const Logged& logged) {
                return fmt::format("{},{}", epoch(logged), csv(logged.of_rds()));
              }),
              of_shop);
}

TEST(LogFormats, AzureHasItsDetailsBesideTheMessage) {
  for (const char* prefix : {"{0} UTC-67c31270.{1}-", "{0} UTC {1} 5-1 db-shop "}) {
    expect_read(log_in([&](const Logged& logged) {
      const std::string message =
          fmt::format(prefix, logged.second(), logged.process) + "LOG:  " + logged.text;
      return logged.label != "LOG"
                 ? ""
                 : fmt::format(R"({{ "properties": {{"timestamp": "{}", "processId": {}, )"
                               R"("errorLevel": "LOG", "message": {}, "detail": "{}"}}}})",
                               logged.time(), logged.process, json(message), detail_of(logged));
    }));
  }
}

}  // namespace
}  // namespace pgconc::history
