#include <fmt/core.h>

#include <limits>

#include "pgconc/db/bulk_load.hpp"
#include "pgconc/workloads/large_tables.hpp"

namespace pgconc::workloads {
namespace {

const char* const table = "pgbench_accounts";
constexpr std::int64_t accounts_per_branch = 100'000;
constexpr std::int64_t rows_per_block = 5'000;

void fill(const Destination& destination, std::int64_t scale,
          const std::function<void(double)>& done) {
  const std::int64_t total = scale * accounts_per_branch;
  std::int64_t sent = 0;
  const db::RowSource rows = [&](std::string& text) {
    if (sent == total) return false;
    // The key takes about as long to build as a third of the rows take to copy.
    done(0.75 * static_cast<double>(sent) / static_cast<double>(total));
    const std::string branch = fmt::format("\t{}\n", sent / accounts_per_branch + 1);
    for (std::int64_t i = 0; i < rows_per_block; ++i)
      text.append(std::to_string(++sent)).append(branch);
    return true;
  };
  db::bulk_load(destination.target, destination.schema.qualified(table), "aid, bid", rows,
                destination.stop);
}

}  // namespace

const LargeTables& account_tables() {
  // The accounts' numbers are 32-bit integers.
  static const LargeTables accounts{table,
                                    {table},
                                    "account",
                                    accounts_per_branch,
                                    std::numeric_limits<std::int32_t>::max() / accounts_per_branch,
                                    "debit_credit/accounts.sql",
                                    "debit_credit/accounts_loaded.sql",
                                    fill};
  return accounts;
}

}  // namespace pgconc::workloads
