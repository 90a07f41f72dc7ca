#include <fmt/core.h>

#include "../sql_files.hpp"
#include "pgconc/db/abilities.hpp"
#include "pgconc/db/bulk_load.hpp"
#include "pgconc/sql/sqlstate.hpp"
#include "pgconc/workloads/pgbench.hpp"

namespace pgconc::workloads::pgbench {
namespace {

constexpr std::int64_t tellers_per_branch = 10;
constexpr std::int64_t accounts_in_branch = 100'000;
/// From this scale on, accounts have numbers of 64 bits.
constexpr std::int64_t wide_scale = 20'000;
constexpr const char* all_tables =
    "pgbench_accounts, pgbench_branches, pgbench_history, pgbench_tellers";

/// Of the accounts: the method and the count. Nothing for a plain table.
std::optional<std::pair<std::string, std::int64_t>> read_partitions(db::Session& session) {
  const std::optional<db::Rows> found = db::query_if_supported(
      session,
      "SELECT CASE partstrat WHEN 'r' THEN 'range' WHEN 'h' THEN 'hash' ELSE 'list' END, "
      "(SELECT count(*) FROM pg_catalog.pg_inherits WHERE inhparent = partrelid) "
      "FROM pg_catalog.pg_partitioned_table WHERE partrelid = to_regclass('pgbench_accounts')");
  if (!found || found->rows.empty()) return std::nullopt;
  return std::pair(found->text(), found->integer(0, 1));
}

class Initializer {
 public:
  Initializer(db::Session& session, const Layout& layout, const InitializingHooks& hooks,
              const Stop& stop)
      : session_(session), layout_(layout), hooks_(hooks), stop_(stop) {}

  void run() {
    struct Step {
      const char* announcement;
      const char* name;
      void (Initializer::*action)();
    };
    // In the order of `step_letters`.
    constexpr Step steps[] = {
        {"dropping old tables...", "drop tables", &Initializer::drop},
        {"creating tables...", "create tables", &Initializer::create},
        {"generating data (client-side)...", "client-side generate", &Initializer::send_rows},
        {"generating data (server-side)...", "server-side generate", &Initializer::generate_rows},
        {"vacuuming...", "vacuum", &Initializer::vacuum},
        {"creating primary keys...", "primary keys", &Initializer::add_primary_keys},
        {"creating foreign keys...", "foreign keys", &Initializer::add_foreign_keys}};
    const TimePoint first = Clock::now();
    Strings times;
    for (const char letter : layout_.steps) {
      const Step& step = steps[step_letters.find(letter)];
      hooks_.say(step.announcement);
      const TimePoint start = Clock::now();
      (this->*step.action)();
      times.push_back(fmt::format("{} {:.2f} s", step.name, to_seconds(Clock::now() - start)));
    }
    hooks_.say(
        fmt::format("done in {:.2f} s ({}).", to_seconds(Clock::now() - first), join(times, ", ")));
  }

 private:
  void drop() { session_.query(fmt::format("DROP TABLE IF EXISTS {}", all_tables)); }

  void create() {
    const char* const account = layout_.scale >= wide_scale ? "bigint" : "int";
    const std::string place =
        layout_.tablespace ? " TABLESPACE " + db::quote_name(*layout_.tablespace) : "";
    // From PostgreSQL 18 on a partitioned table cannot be unlogged, so neither can those that
    // foreign keys tie to it.
    const bool unlogged =
        layout_.unlogged && (layout_.partitions == 0 || session_.server_version() < 180'000);
    create_table(fmt::format("pgbench_history (tid int, bid int, aid {}, delta int, mtime "
                             "timestamp, filler char(22)){}",
                             account, place),
                 unlogged);
    create_table("pgbench_tellers (tid int NOT NULL, bid int, tbalance int, filler char(84))" +
                     storage() + place,
                 unlogged);
    const std::string accounts = fmt::format(
        "pgbench_accounts (aid {} NOT NULL, bid int, abalance int, filler char(84))", account);
    if (layout_.partitions > 0) {
      create_table(
          fmt::format("{} PARTITION BY {} (aid){}", accounts, layout_.partition_method, place),
          unlogged);
    } else {
      create_table(accounts + storage() + place, unlogged);
    }
    create_table(
        "pgbench_branches (bid int NOT NULL, bbalance int, filler char(88))" + storage() + place,
        unlogged);
    if (layout_.partitions > 0)
      hooks_.say(fmt::format("creating {} partitions...", layout_.partitions));
    for (std::int64_t number = 1; number <= layout_.partitions; ++number) {
      create_table(fmt::format("pgbench_accounts_{} PARTITION OF pgbench_accounts FOR VALUES {}{}",
                               number, bounds(number), storage()),
                   layout_.unlogged);
    }
  }

  void create_table(const std::string& definition, bool unlogged) {
    session_.query(fmt::format("CREATE {}TABLE {}", unlogged ? "UNLOGGED " : "", definition));
  }

  std::string storage() const { return fmt::format(" WITH (fillfactor = {})", layout_.fillfactor); }

  /// The ranges at both ends are open, so that the tables can be filled at another scale.
  std::string bounds(std::int64_t number) const {
    const std::int64_t count = layout_.partitions;
    if (layout_.partition_method == "hash")
      return fmt::format("WITH (MODULUS {}, REMAINDER {})", count, number - 1);
    const std::int64_t size = (accounts_in_branch * layout_.scale + count - 1) / count;
    return fmt::format("FROM ({}) TO ({})",
                       number == 1 ? "MINVALUE" : std::to_string((number - 1) * size + 1),
                       number == count ? "MAXVALUE" : std::to_string(number * size + 1));
  }

  /// They are emptied together, as foreign keys demand.
  std::string empty_and_fill_small_tables() const {
    return fmt::format(
        "TRUNCATE {0}; "
        "INSERT INTO pgbench_branches (bid, bbalance) SELECT generate_series(1, {1}), 0; "
        "INSERT INTO pgbench_tellers (tid, bid, tbalance) "
        "SELECT n, (n - 1) / {2} + 1, 0 FROM generate_series(1, {1} * {2}) AS n;",
        all_tables, layout_.scale, tellers_per_branch);
  }

  void send_rows() {
    constexpr std::int64_t rows_at_once = 5'000;
    const std::int64_t all = accounts_in_branch * layout_.scale;
    std::int64_t sent = 0;
    const db::RowSource rows = [&](std::string& text) {
      if (sent > 0 && sent % accounts_in_branch == 0) hooks_.sent_accounts(sent, all);
      if (sent == all) return false;
      const std::string rest = fmt::format("\t{}\t0\t\n", sent / accounts_in_branch + 1);
      for (std::int64_t i = 0; i < rows_at_once; ++i)
        text.append(std::to_string(++sent)).append(rest);
      return true;
    };
    // The server cannot freeze the rows of a partitioned table as it copies them.
    const bool is_plain = !read_partitions(session_).has_value();
    db::bulk_load(session_.target(), "pgbench_accounts", "", rows, stop_,
                  is_plain ? db::Filling::whole : db::Filling::part, empty_and_fill_small_tables());
  }

  void generate_rows() {
    session_.query(fmt::format(
        "{0} INSERT INTO pgbench_accounts (aid, bid, abalance, filler) "
        "SELECT n, (n - 1) / {1} + 1, 0, '' FROM generate_series(1, {2}) AS n",
        empty_and_fill_small_tables(), accounts_in_branch, accounts_in_branch * layout_.scale));
  }

  void vacuum() { session_.query(fmt::format("VACUUM ANALYZE {}", all_tables)); }

  void add_primary_keys() {
    const std::string place =
        layout_.index_tablespace
            ? " USING INDEX TABLESPACE " + db::quote_name(*layout_.index_tablespace)
            : "";
    for (const std::string_view table : {"branches", "tellers", "accounts"}) {
      session_.query(
          fmt::format("ALTER TABLE pgbench_{} ADD PRIMARY KEY ({}id){}", table, table[0], place));
    }
  }

  void add_foreign_keys() {
    constexpr std::pair<std::string_view, std::string_view> keys[] = {{"tellers", "branches"},
                                                                      {"accounts", "branches"},
                                                                      {"history", "branches"},
                                                                      {"history", "tellers"},
                                                                      {"history", "accounts"}};
    for (const auto& [child, parent] : keys) {
      session_.query(
          fmt::format("ALTER TABLE pgbench_{0} ADD CONSTRAINT pgbench_{0}_{1}id_fkey "
                      "FOREIGN KEY ({1}id) REFERENCES pgbench_{2}",
                      child, parent[0], parent));
    }
  }

  db::Session& session_;
  const Layout& layout_;
  const InitializingHooks& hooks_;
  const Stop& stop_;
};

}  // namespace

const std::vector<BuiltIn>& built_ins() {
  const auto built_in = [](std::string_view name, std::string_view title) {
    return BuiltIn{name, fmt::format("<builtin: {}>", title),
                   sql_files().at(fmt::format("pgbench/{}.sql", name))};
  };
  static const std::vector<BuiltIn> all = {built_in("tpcb-like", "TPC-B (sort of)"),
                                           built_in("simple-update", "simple update"),
                                           built_in("select-only", "select only")};
  return all;
}

void initialize(db::Session& session, const Layout& layout, const InitializingHooks& hooks,
                const Stop& stop) {
  Initializer(session, layout, hooks, stop).run();
}

Layout read_layout(db::Session& session) {
  Layout layout;
  try {
    layout.scale = session.query("SELECT count(*) FROM pgbench_branches").integer();
  } catch (const db::SqlError& error) {
    throw RunError(fmt::format("could not count number of branches: {}{}", error.what(),
                               error.sqlstate() == sqlstate::undefined_table
                                   ? ". To create the tables, run this command with -i"
                                   : ""));
  }
  if (const auto partitions = read_partitions(session))
    std::tie(layout.partition_method, layout.partitions) = *partitions;
  return layout;
}

}  // namespace pgconc::workloads::pgbench
