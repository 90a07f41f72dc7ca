#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "cli/options/arguments.hpp"
#include "cli/options/data_choice.hpp"
#include "cli/options/job.hpp"

namespace pgconc::cli {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Refusals = std::vector<std::pair<std::string, std::string>>;

/// Works in an empty folder, and never goes as far as a server.
class CommandLine : public testing::Test {
 protected:
  void SetUp() override {
    std::string folder = fs::temp_directory_path() / "pgconc-test-XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    fs::current_path(folder_ = folder);
  }

  void TearDown() override {
    fs::current_path(start_);
    fs::remove_all(folder_);
  }

  static void write(const std::string& name, const std::string& text) {
    std::ofstream(name) << text;
  }

  static OptionValues read(const std::string& line) {
    return parse_arguments(split(line, ' ')).request.settings;
  }

  /// Empty if the line is accepted.
  static std::string refusal(const std::string& line) {
    try {
      Invocation invocation = parse_arguments(split(line, ' '));
      bench::LoadProcesses alone;
      invocation.request.processes = &alone;
      if (invocation.command->id == in::benchmark)
        make_job(invocation.request, choose_servers_with_data(invocation.request));
      return {};
    } catch (const UsageError& error) {
      return error.what();
    }
  }

  static std::string config_refusal(const std::string& text) {
    write("p.toml", text);
    return refusal("--config p.toml");
  }

 private:
  fs::path start_ = fs::current_path();
  fs::path folder_;
};

std::string repeated(const std::string& text, std::size_t count) {
  return join(Strings(count, text), "");
}

TEST_F(CommandLine, BadUsageNamesItsCause) {
  const Refusals cases = {
      {"--task simple_isnert", "'simple_insert'"},
      {"--isolation serialisable", "'serializable'"},
      {"--protocol prepare", "'prepared'"},
      {"--study isolaton", "'isolation'"},
      {"--format jsno", "'json'"},
      {"lsit", "'list'"},
      {"list --threads 1", "not an option of pgconc list"},
      {"--threads", "needs a value"},
      {"--threads 0", "--threads: '0'"},
      {"--threads 1,,2", "empty item"},
      {"--threads 100 200", "commas"},
      {"--threads 99999999999999999999", "whole number"},
      {"--duration 0", "above zero"},
      {"--duration 1 --warmup 5", "with a unit"},
      {"--warmup 1s", "--duration"},
      {"--duration 1 --transactions 1", "one of them"},
      {"--rate 100", "needs a length"},
      {"--backoff jitter:2s..1s", "at most"},
      {"--clients 2 --threads 4", "event loops"},
      {"--local --host /nowhere", "--local"},
      {"--expect 1", "SQLSTATE"},
      {"--setup s.sql", "your own scripts"},
      {"-D 1x=2", "NAME=VALUE"},
      {"-f missing.sql", "missing.sql"},
      {"-S", "--task select_only"},
      {"--select-only", "--task select_only"},
      {"--latency-limit=5", "--deadline"},
      {"--client=2 --jobs=4 --time=1", "each of the 4 needs a client"},
      {"drop shop", "--dbname"},
      {"-o r.docx", ".xlsx"},
      {"--require p99<50", "--require: requirement 'p99<50': '50' is not a duration"},
      {"--precision 2", "not a percentage"},
      {"--precision 0%", "above 0%"},
      {"--max-repetitions 9", "goes with --precision"},
      {"--precision 2% --max-repetitions 4", "below the 5 runs"},
      {"--precision 2% --max-repetitions 8 --repetitions 9", "below the 9 runs"},
  };
  for (const auto& [line, cause] : cases) EXPECT_THAT(refusal(line), HasSubstr(cause)) << line;
}

TEST_F(CommandLine, OnlyANearNameIsSuggested) {
  write("s.sql", "\\restrict key\nSELECT 1;");
  const Refusals cases = {
      {"prod", "unknown command 'prod'; the choices are list, report, "},
      {"dorp", "did you mean 'drop'?"},
      {"--stup x", "did you mean '--setup'?"},
      {"--repeti 3", "did you mean '--repetitions'?"},
      {"--style batches", "did you mean 'batch'?"},
      {"--protocol binary", "the choices are prepared, extended, simple."},
      {"-f s.sql", "\\restrict"},
  };
  const auto suggests = [](const std::string& text) {
    return text.find("did you mean") != text.npos;
  };
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(refusal(line), HasSubstr(message));
    EXPECT_EQ(suggests(refusal(line)), suggests(message)) << line;
  }
  EXPECT_EQ(refusal("--debug"), "unknown option '--debug'.");
}

TEST_F(CommandLine, AnErrorInAConfigFileGivesItsLine) {
  const Refusals cases = {
      {"rows = 1\nthraeds = 4", "p.toml:2: unknown key 'thraeds'; did you mean 'threads'?"},
      {"\nthreads = [1,\n 0]", "p.toml:3: threads: '0'"},
      {"\n\nduration = 30s", "p.toml:3:"},
      {"rows = 1\nrows = 2", "p.toml:2:"},
      {"threads = [", "p.toml:1:"},
      {"threads = []", "p.toml:1: this list is empty"},
      {"seed = [1, 2]", "takes one value"},
      {"quiet = 1", "true or false"},
      {"file = \"C:\\my\\s.sql\"", "single quotes"},
      {"[[variant]]\nthreads = 1", "needs a name"},
      {"[[variant]]\nname = 'a'\nseed = 1", "p.toml:3: seed applies to the whole plan"},
      {"[[variant]]\nname = 'a'\n[[variant]]\nname = 'a'", "p.toml:3: there is already"},
      {std::string("\xff\xfet\0=\0", 6), "UTF-16"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(config_refusal(text), HasSubstr(cause));
}

TEST_F(CommandLine, ADeepConfigFileIsRefused) {
  const std::string dotted = repeated("a.", 49'999) + "a";
  const std::string table = "{a.a.a.a.a.a.a.a = ";
  const Refusals cases = {
      {"rows = 1\n" + dotted + " = 1", "p.toml:2: a key may have at most 8 dotted parts"},
      {"[" + dotted + "]", "at most 8 dotted parts"},
      {"[[" + dotted + "]]", "at most 8 dotted parts"},
      {"set = {" + dotted + " = 1}", "at most 8 dotted parts"},
      {join(Strings(25'000, R"("=#\"" . ',')"), " . ") + " = 1", "at most 8 dotted parts"},
      {"a = \"\"\"x\n\"\"\"\" # '\n" + dotted + " = 1", "p.toml:3: a key may have at most 8"},
      {"rows = " + repeated("[", 200'000) + repeated("]", 200'000), "depth of 256"},
      {"set = " + repeated(table, 20'000) + "1" + repeated("}", 20'000), "depth of 256"},
      {"set = " + repeated(table, 250) + "1" + repeated("}", 250), "expected text"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(config_refusal(text), HasSubstr(cause));
}

TEST_F(CommandLine, AValueIsRefusedBeforeItsCommandRuns) {
  EXPECT_THAT(refusal("explore --max-transactions 5"), HasSubstr("--max-transactions: '5'"));
  EXPECT_THAT(refusal("watch --duration 0"), HasSubstr("--duration: the time must be above"));
  EXPECT_THAT(refusal("anomalies --isolation none"), HasSubstr("--isolation: unknown"));
  EXPECT_THAT(refusal("import x.log --since never"), HasSubstr("--since: "));
  EXPECT_THAT(refusal("-T never -T 5"), HasSubstr("--duration: 'never'"));
}

TEST_F(CommandLine, ACommandGetsOnlyItsOwnKeysOfAConfigFile) {
  write("p.toml", "clients = 'many'\nbudget = 5\nseed = 7");
  const OptionValues own = read("explore --config p.toml");
  EXPECT_FALSE(own.has(option::clients));
  EXPECT_EQ(own.get(option::budget), std::chrono::seconds(5));
  EXPECT_EQ(own.get(option::seed), 7);
  EXPECT_THAT(refusal("--config p.toml"), HasSubstr("p.toml:1: clients: 'many'"));
}

TEST_F(CommandLine, AnOptionReplacesItsRivalsInAConfigFile) {
  write("p.toml", "duration = 5\nwarmup = '1s'\ntask = 'tpcb'\nhost = 'h'\nthreads = 4");
  const OptionValues given = read("--config p.toml -t 3 -f s.sql --local -c 2");
  for (const Option& rival : std::vector<Option>{option::duration, option::warmup, option::task,
                                                 option::host, option::threads})
    EXPECT_FALSE(given.has(rival)) << rival.name;
}

TEST(OptionTable, NoCommandHasOneSpellingTwice) {
  for (const Subcommand& command : commands()) {
    std::set<std::string> seen;
    for (const Option& option : options_of(command.id)) {
      for (const std::string& spelling : option.spellings())
        EXPECT_TRUE(seen.insert(spelling).second) << command.name << " " << spelling;
    }
  }
}

}  // namespace
}  // namespace pgconc::cli
