#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "errors.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/script/evaluator.hpp"

namespace {

std::size_t allocations = 0;

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* const memory = std::malloc(std::max<std::size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace pgconc::script {
namespace {

using Cell = std::optional<std::string>;
using Table = std::vector<std::vector<Cell>>;

Table table_of(const Samples& samples) {
  Table table(samples.rows());
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    for (std::size_t column = 0; column < samples.columns().size(); ++column) {
      const char* const cell = samples.cell(row, column);
      table[row].push_back(cell == nullptr ? Cell() : Cell(cell));
    }
  }
  return table;
}

/// One client of a script whose every \sample reads `csv`.
struct SamplingClient {
  explicit SamplingClient(const std::string& text, const std::string& csv = "",
                          std::int64_t client = 0, std::int64_t seed = 1)
      : script(
            parse("a.sql", text, symbols,
                  [&](const std::string& path) { return std::make_shared<Samples>(path, csv); })),
        variables(symbols.names().size()) {
    if (const auto slot = symbols.find("client_id")) variables[*slot].set(client);
    if (const auto slot = symbols.find("random_seed")) variables[*slot].set(seed);
  }

  /// Its last SQL, as the simple protocol sends it.
  const std::string& pass(Draws* draws = nullptr) {
    const Scope scope{symbols, variables.data(), random, draws};
    for (const Command& command : script.commands) {
      if (command.kind == Command::Kind::sample) assign(command, scope);
      if (command.kind == Command::Kind::fresh) make_fresh(command, scope);
      if (command.kind == Command::Kind::sql) substitute(command.sql, scope, sql);
    }
    return sql;
  }

  Symbols symbols;
  Script script;
  std::vector<Variable> variables;
  Random random;
  std::string sql;
};

TEST(Samples, ReadsFilesAsSpreadsheetsSaveThem) {
  for (const char* csv : {"a,b\n1,x\n2,\n", "a,b\r\n1,x\r\n2,", "a,b\r1,x\r2,\r", "a;b\n1;x\n2;\n",
                          "a\tb\n1\tx\n2\t\n", "\"a\",\"b\"\n\"1\",\"x\"\n\"2\",\n",
                          "\n,,\na,b ,\n1,x,\n \n2,,\n,,\n"}) {
    const Samples samples("a.csv", csv);
    EXPECT_EQ(samples.columns(), (Strings{"a", "b"})) << csv;
    EXPECT_EQ(table_of(samples), (Table{{"1", "x"}, {"2", std::nullopt}})) << csv;
  }
  EXPECT_EQ(table_of(Samples("a.csv", "a,b,c,d\n\"\", x ,NULL,\"1,\"\"2\r\n3\"\n")),
            (Table{{"", " x ", "NULL", "1,\"2\r\n3"}}));
}

TEST(Samples, RefusesWithTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "a.csv:1: the file needs a header"},
      {"a,b\n", "a.csv:1: the file needs a header"},
      {"1,2\n3,4\n", "a.csv:1: '1' cannot be a variable's name"},
      {"Unit price,b\n1,2\n", "a.csv:1: 'Unit price' cannot be"},
      {"a,,b\n1,2,3\n", "a.csv:1: column 2 has no name"},
      {"a, b\n1, 2\n", "a.csv:1: remove the spaces"},
      {"a,a\n1,2\n", "a.csv:1: two columns are called 'a'"},
      {"a,b\n\"1\n2\",3\n4\n", "a.csv:4: this row has 1 value, but the header names 2 columns"},
      {"a,b\n1,2,3\n", "a.csv:2: this row has 3 values"},
      {"a,b\n1,\"2\n3,4\n", "a.csv:2: this quote is never closed"},
      {"a,b\n1,5\" nail\n", "a.csv:2: a quote is out of place"},
      {"a;b\n1;2,50\n", "a.csv:2: '2,50' looks like a number with a decimal comma"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(error_from([&] { const Samples samples("a.csv", each.first); }),
                testing::StartsWith(each.second));
  }
}

RC_GTEST_PROP(Samples, ReadsBackWhatWasWritten, ()) {
  const auto texts =
      rc::gen::container<std::string>(rc::gen::elementOf(std::string(",;\"\r\n \\a\t")));
  Table table;
  std::string csv = "a,b\n";
  for (int rows = *rc::gen::inRange(1, 6); rows > 0; --rows) {
    const Cell first = *rc::gen::arbitrary<bool>() ? Cell(*texts) : Cell();
    const std::vector<Cell>& row = table.emplace_back(std::vector<Cell>{first, *texts});
    append_csv_row(csv, {row.begin(), row.end()});
  }
  RC_ASSERT(table_of(Samples("a.csv", csv)) == table);
}

TEST(Sample, DrawsWholeRowsEvenlyWithoutAllocating) {
  const std::string wide(100, 'x');
  SamplingClient client("\\sample a.csv\nSELECT :a, :b", "a,b\n1," + wide + "\n2,y\n2,y\n");
  const std::string first = "SELECT '1', '" + wide + "'";
  client.sql.reserve(1000);
  int firsts = 0;
  int others = 0;
  const std::size_t before = allocations;
  for (int i = 0; i < 3000; ++i) {
    firsts += client.pass() == first ? 1 : 0;
    others += client.sql == "SELECT '2', 'y'" ? 1 : 0;
  }
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(firsts + others, 3000);
  EXPECT_NEAR(firsts, 1000, 100);
}

TEST(Sample, TakesItsRowFromDraws) {
  struct LastRow : Draws {
    std::int64_t integer(std::int64_t low, std::int64_t /*high*/) override { return low; }
    std::size_t row(const Samples& samples) override { return samples.rows() - 1; }
  } draws;
  SamplingClient client("\\sample a.csv\nSELECT :a", "a\n1\n2\n3\n");
  for (int i = 0; i < 20; ++i) EXPECT_EQ(client.pass(&draws), "SELECT '3'");
}

TEST(Sample, StartsItsPathFromTheScriptsFolder) {
  Symbols symbols;
  Strings paths;
  parse("shop/a.sql", "\\sample 'my rows.csv'\n\\sample /b.csv", symbols,
        [&](const std::string& path) {
          paths.push_back(path);
          return std::make_shared<Samples>(path, "a\n1");
        });
  EXPECT_EQ(paths, (Strings{"shop/my rows.csv", "/b.csv"}));
}

TEST(Fresh, NeverRepeatsAKeyAmongClientsOrPasses) {
  for (const char* type : {"int", "bigint", "uuid", "text", "text 3"}) {
    std::set<std::string> keys;
    for (int id = 0; id < 50; ++id) {
      SamplingClient client(std::string("\\fresh k ") + type + "\nSELECT :k", "", id);
      for (int i = 0; i < 200; ++i) keys.insert(client.pass());
    }
    EXPECT_EQ(keys.size(), 10'000U) << type;
  }
}

TEST(Fresh, DependsOnTheSeedAndTheClientAlone) {
  const auto key = [](std::int64_t client, std::int64_t seed) {
    return SamplingClient("\\fresh k int\nSELECT :k", "", client, seed).pass();
  };
  EXPECT_EQ(key(3, 1), key(3, 1));
  EXPECT_NE(key(3, 1), key(3, 2));
  const std::int64_t number = to_integer(key(3, 1).substr(7)).value();
  EXPECT_GE(number, 1 << 30);
  EXPECT_LE(number, INT32_MAX);
}

TEST(Fresh, KeepsTheEndOfSampledTextWithinItsLimit) {
  SamplingClient client("\\sample a.csv\n\\fresh a text 15\nSELECT :a", "a\nzoë@é.org\n");
  EXPECT_THAT(client.pass(), testing::MatchesRegex("SELECT '[0-9a-v]{10}é\\.org'"));
}

TEST(QuotedVariable, IsNotTheColonOfAKeyOrASlice) {
  SamplingClient client("\\fresh k int\nSELECT :'k', json_object('a':'k', b:'k'), c[1:'k']");
  EXPECT_THAT(client.pass(), testing::MatchesRegex(
                                 R"(SELECT '[0-9]+', json_object\('a':'k', b:'k'\), c\[1:'k'\])"));
}

}  // namespace
}  // namespace pgconc::script
