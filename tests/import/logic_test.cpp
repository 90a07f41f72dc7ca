#include <fmt/core.h>
#include <gmock/gmock.h>

#include "history/log_texts.hpp"
#include "import/mix/mix.hpp"
#include "pgconc/base/scan.hpp"
#include "pgconc/sql/tags.hpp"

namespace pgconc::import {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::UnorderedElementsAre;

/// The scripts, each on one line and by its name, of twelve requests that come two seconds apart.
/// In a statement, {0} is the request's number, {1} one of three keys, and {2} counts that key's
/// requests from 1, and {3} from 0. "2:" before it names another session, and "+" has it come 200
/// ms late.
std::map<std::string, std::string> scripts_for(const std::function<Strings(int)>& request) {
  std::string log;
  for (int number = 0; number < 12; ++number) {
    int time = 0;
    for (const std::string& each : request(number)) {
      std::string_view statement = each;
      const int process = take(statement, "2:") ? 2 : 1;
      time += take(statement, "+") ? 200 : 0;
      log += fmt::format("{}.{:03} [{}] LOG:  statement: {};\n", 1'740'000'000 + 2 * number, time,
                         process,
                         fmt::format(fmt::runtime(statement), number + 100, number % 3 + 1,
                                     number / 3 + 1, number / 3));
    }
  }
  const LogOptions options;
  const auto read = [&](const auto& sink) { return history::read_texts({log}, options, sink); };
  std::map<std::string, std::string> scripts;
  for (const File& file : make_benchmark(make_mix(options, read), "test", nullptr).files) {
    if (ends_with(file.name, ".sql")) scripts[file.name] = one_line(file.text);
  }
  return scripts;
}

std::map<std::string, std::string> scripts_of(const Strings& request) {
  return scripts_for([&](int) { return request; });
}

std::string only_script(const Strings& request) {
  const auto scripts = scripts_of(request);
  EXPECT_EQ(scripts.size(), 1U);
  return scripts.begin()->second;
}

constexpr const char* read_jar = "SELECT n FROM jar WHERE id = {1}";
constexpr const char* write_jar = "UPDATE jar SET n = {2}0 WHERE id = {1}";

TEST(Joining, AWriteTakesTheReadOfItsRow) {
  EXPECT_THAT(only_script({read_jar, "+BEGIN", write_jar, "COMMIT"}),
              testing::ContainsRegex("SELECT n .* BEGIN; .* UPDATE .* COMMIT;"));
  EXPECT_THAT(only_script({read_jar, std::string("2:") + write_jar}), HasSubstr("one request"));
}

TEST(Joining, PassesOverOtherWork) {
  EXPECT_THAT(scripts_of({read_jar, "INSERT INTO visit (at) VALUES (now())", write_jar}),
              UnorderedElementsAre(Key("update_jar.sql"), Key("insert_visit.sql")));
}

TEST(Joining, TakesAWriteInBetweenThatUsesTheRowsKey) {
  EXPECT_THAT(only_script({read_jar, "INSERT INTO lid (jar_id) VALUES ({1})", write_jar}),
              testing::ContainsRegex("SELECT n .* INSERT INTO lid .* UPDATE jar"));
}

TEST(Joining, TellsManyTablesApart) {
  Strings request;
  for (int table = 0; table < 30; ++table) {
    request.push_back(fmt::format("SELECT n FROM read_{} WHERE id = {{1}}", table));
    request.push_back(fmt::format("INSERT INTO written_{} (n) VALUES ({{0}})", table));
  }
  EXPECT_EQ(scripts_of(request).size(), 60U);
}

TEST(Joining, LeavesAloneAReadOfAnotherRowOrOneThatIsSeldomThere) {
  EXPECT_EQ(scripts_of({"SELECT n FROM jar WHERE id = {0}", write_jar}).size(), 2U);
  const auto scripts = scripts_for([](int number) {
    return number % 2 == 0 ? Strings{read_jar, write_jar} : Strings{write_jar};
  });
  EXPECT_THAT(scripts, UnorderedElementsAre(Key("update_jar.sql"), Key("select_jar.sql")));
}

TEST(Joining, FollowsATraceAcrossSessions) {
  EXPECT_THAT(only_script({"DELETE FROM a WHERE id = {1} /*traceparent='00-abc{0}-01-01'*/",
                           "2:+INSERT INTO b (n) VALUES (0) /*traceparent='00-abc{0}-02-01'*/"}),
              testing::ContainsRegex("DELETE FROM a .* INSERT INTO b"));
}

TEST(Joining, TakesNoBlockOfIdsForAnotherShape) {
  const auto scripts = scripts_for([](int number) {
    Strings request = {"BEGIN", "INSERT INTO t (id) VALUES ({0})", "COMMIT"};
    if (number % 5 == 0) request.insert(request.begin() + 1, "SELECT nextval('ids')");
    return request;
  });
  EXPECT_THAT(scripts, ElementsAre(Key("insert_t.sql")));
}

TEST(Joining, GivesAConsumerItsProducer) {
  EXPECT_THAT(
      only_script({"INSERT INTO job DEFAULT VALUES RETURNING id", "2:+SELECT end_job({0})"}),
      HasSubstr("end_job(:new_job_id"));
  EXPECT_THAT(
      only_script({"INSERT INTO job (id) VALUES ({0})", "2:+DELETE FROM job WHERE id = {0}"}),
      testing::ContainsRegex("fresh id .*VALUES .:id.; DELETE FROM job WHERE id = :id"));
}

TEST(Inference, WritesWhatTheApplicationComputedAndChecked) {
  const std::vector<std::pair<Strings, Strings>> cases = {
      {{read_jar, write_jar}, {"\\aset read_jar_", "n = (:read_jar_n::numeric + 10)"}},
      {{"SELECT max(n) FROM bill", "INSERT INTO bill (n) VALUES ({0})"},
       {"\\gset read_bill_", "coalesce(:read_bill_max::bigint, 0) + 1"}},
      {{"SELECT v FROM note WHERE id = {1}", "UPDATE note SET v = {2} WHERE id = {1} AND v = {3}"},
       {"AND v = :read_note_v", "\\if not :changed_note_found ROLLBACK;"}},
      {{"SELECT id FROM job WHERE state = 'new' LIMIT 1",
        "UPDATE job SET state = 'done' WHERE id = {0}"},
       {"WHERE id = :read_job_id", "not :read_job_found ROLLBACK;"}},
      {{"SELECT 1 FROM gift WHERE person = {0}", "INSERT INTO gift (person) VALUES ({0})"},
       {"-- given: DELETE FROM gift WHERE person = :person;",
        "if :read_gift_found is not true INSERT"}},
      {{"SELECT EXISTS (SELECT FROM gift WHERE person = {0})",
        "INSERT INTO gift (person) VALUES ({0})"},
       {"if :read_gift_exists is not true INSERT"}},
      {{"SELECT 1 FROM stay WHERE first < {0}9 AND last > {0}1",
        "INSERT INTO stay (first, last) VALUES ({0}1, {0}9)"},
       {"first < :last AND last > :first", "VALUES (:first, :last)"}},
      {{"SELECT seats FROM hall", "SELECT count(*) FROM seat WHERE show = {1}",
        "INSERT INTO seat (show) VALUES ({1})"},
       {"(:read_seat_count <> 0) ROLLBACK;"}},
      {{"SELECT count(*) FROM song WHERE list = {1}",
        "INSERT INTO song (list, place) VALUES ({1}, {2})"},
       {"(:list, (coalesce(:read_song_count::bigint, 0) + 1))"}},
      {{"SELECT id FROM member WHERE team = {1} AND is_admin",
        "UPDATE member SET is_admin = false WHERE id = {0}"},
       {"count(*) OVER () > 1 AS found", "WHERE id = :id;"}},
      {{"UPDATE hit SET n = n + 1 WHERE page = {0}", "INSERT INTO hit (page) VALUES ({0})"},
       {"\\if :changed_hit_found is not true INSERT"}},
      {{"SELECT count(*) FROM doc WHERE ward = {1} AND awake",
        "UPDATE doc SET awake = false WHERE id = {0}"},
       {":read_doc_count < 2 ROLLBACK;", "SET \"awake\" = true WHERE id = :"}},
      {{"SELECT stock FROM item WHERE id = {1}",
        "UPDATE item SET stock = stock - {2} WHERE id = {1}"},
       {"coalesce(stock, 0) >= abs(", "not :read_item_found ROLLBACK;"}},
      {{"SELECT * FROM coupon WHERE id = {0}", "UPDATE coupon SET used = true WHERE id = {0}",
        "INSERT INTO prize (n) VALUES (1)"},
       {"used\" IS DISTINCT FROM true AS found", "SET \"used\" = false WHERE"}},
      {{"SELECT sum(n) FROM line WHERE cart_id = {1}",
        "UPDATE cart SET total = {0} WHERE id = {1}"},
       {"total = (coalesce(:read_line_sum::numeric, 0))"}},
  };
  for (auto [request, expected] : cases) {
    request.insert(request.begin(), "BEGIN");
    request.emplace_back("COMMIT");
    const std::string script = only_script(request);
    EXPECT_THAT(script, HasSubstr("-- inferred: "));
    for (const std::string& text : expected) EXPECT_THAT(script, HasSubstr(text));
  }
}

TEST(Inference, AddsNothingToLookAlikes) {
  for (const auto& [read, write] : {
           std::pair(read_jar, "UPDATE jar SET n = n + 1 WHERE id = {1}"),
           {read_jar, "UPDATE jar SET n = 0 WHERE id = {1}"},
           {read_jar, "UPDATE jar SET n = {0} WHERE id = {0}"},
           {read_jar, "UPDATE jar SET m = {0} WHERE id = {1}"},
           {"SELECT * FROM jar WHERE id = {1}", "UPDATE jar SET shelf_id = {0} WHERE id = {1}"},
           {"SELECT * FROM jar WHERE id = {0}", "UPDATE jar SET seen = true WHERE id = {0}"},
           {"SELECT count(*) FROM seat WHERE show = {1}", "INSERT INTO seat (show) VALUES ({1})"},
           {"UPDATE card SET main = false WHERE owner = {0}",
            "INSERT INTO card (owner, main) VALUES ({0}, true)"},
           {"SELECT tree FROM node WHERE tree = {1} ORDER BY tree DESC LIMIT 1",
            "INSERT INTO node (tree) VALUES ({1})"},
           {"SELECT * FROM post WHERE topic = {1}", "INSERT INTO post (topic) VALUES ({1})"},
       }) {
    EXPECT_THAT(only_script({"BEGIN", read, write, "COMMIT"}), Not(HasSubstr("inferred")));
  }
}

TEST(Inference, ACountIsALimitIfTheApplicationEverStoppedAfterIt) {
  const auto scripts = scripts_for([](int number) {
    Strings request = {"BEGIN", "SELECT count(*) FROM seat WHERE show = {1}", "COMMIT"};
    if (number < 9) request.insert(request.begin() + 2, "INSERT INTO seat (show) VALUES ({1})");
    return request;
  });
  EXPECT_THAT(scripts.at("insert_seat.sql"), HasSubstr("(:read_seat_count <> 0) ROLLBACK;"));
}

TEST(Inference, GivesParametersTheTypesThatTheirValuesShow) {
  const std::string log =
      "1740000000.000 [1] LOG:  execute <unnamed>: SELECT 1 FROM t, unnest($1) WHERE a > now() - "
      "$2 "
      "AND b > $3 AND c = $4;\n"
      "1740000000.000 [1] DETAIL:  parameters: $1 = '{1,2}', $2 = '00:01:00', $3 = '1.5', "
      "$4 = '2025-03-01'\n";
  const LogOptions options;
  const auto read = [&](const auto& sink) { return history::read_texts({log}, options, sink); };
  EXPECT_THAT(one_line(make_benchmark(make_mix(options, read), "t", nullptr).files[0].text),
              testing::ContainsRegex("::bigint\\[\\].*::interval .*:b::numeric AND c = :c;"));
}

TEST(Tags, NameAScriptAndItsSourceLines) {
  const auto scripts =
      scripts_of({"DELETE FROM jar WHERE n = {1} "
                  "/*action='take',controller='jars',file='app%2Fjars.rb%3A14'*/"});
  ASSERT_THAT(scripts, ElementsAre(Key("jars_take.sql")));
  EXPECT_THAT(scripts.begin()->second, HasSubstr("-- source: app/jars.rb:14 DELETE"));
}

TEST(Tags, ComeFromMarginaliaTooAndHoldOnlyAPath) {
  const sql::Tags tags("/*controller:jars,action:take,line:/app/j.rb:3:in `take',request_id:7*/");
  EXPECT_EQ(tags.route, "jars take");
  EXPECT_EQ(tags.source, "/app/j.rb:3");
  EXPECT_EQ(tags.request, "7");
  EXPECT_EQ(sql::Tags("/*file='a.rb%0ADROP TABLE t'*/").source, "a.rb");
}

}  // namespace
}  // namespace pgconc::import
